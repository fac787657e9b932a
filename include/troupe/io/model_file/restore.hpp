#pragma once

// From a description and tensors, which are not trusted, to a model.

#include <cstring>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "troupe/io/model_file/format.hpp"
#include "troupe/io/model_file/formula.hpp"
#include "troupe/io/model_file/table.hpp"
#include "troupe/io/version_1/model.hpp"
#include "troupe/model.hpp"
#include "troupe/operations/elementwise.hpp"

namespace troupe::model_file {

/// Takes a tensor out of the file. As none serves twice, a model is about as large as its file.
inline Tensor take_tensor(const JsonField& field, Safetensors& file) {
  const std::vector<Index> shape = field["shape"].integers(1, largest_size);
  const auto stored = file.tensors.extract(field["name"].text());
  field["name"].require(!stored.empty(), "the name of a tensor of its own");
  field["shape"].require(shape.size() == 3 && shape == stored.mapped().shape,
                         "members x rows x columns, as the stored tensor has");
  return {shape[0], shape[1], shape[2], [&](View to) {
            const char* from = file.bytes_of(stored.mapped()).data();
            const std::size_t bytes = to.cols * sizeof(float);
            for (Index row = 0; row < to.members * to.rows; ++row, from += bytes) {
              std::memcpy(to.row(row / to.rows, row % to.rows), from, bytes);
            }
          }};
}

template <Forward T>
Operation restore(const JsonField& field, std::vector<Tensor> tensors) {
  T operation{};
  if constexpr (std::same_as<T, Elementwise>) operation.program = restore_formula(field["formula"]);
  const JsonField settings = field["settings"];
  std::size_t known = 0;
  visit_settings(operation, [&]<class Number>(std::string_view name, Number& number) {
    number = settings[std::string(name)].as<Number>();
    ++known;
  });
  settings.require(settings.keys().size() == known, message(known, " settings for ", T::name));
  return Operation(operation, std::move(tensors));
}

/// How to restore the operation of each name.
using Restorers = std::map<std::string_view, Operation (*)(const JsonField&, std::vector<Tensor>)>;

template <Forward... Own, Forward... BuiltIn>
Restorers restorers(const std::tuple<BuiltIn...>&) {
  Restorers all{{BuiltIn::name, restore<BuiltIn>}..., {Own::name, restore<Own>}...};
  if (all.size() != sizeof...(BuiltIn) + sizeof...(Own)) {
    fail("load", "two operations have the same name; expected a name of its own for each");
  }
  return all;
}

/// A verified file, from which the parts that it describes are taken one by one.
class Source {
 public:
  Source(InputFile& input, Format kind, const Restorers& known)
      : name_(input.name()),
        known_(known),
        file_(read_verified(input, kind)),
        json_(parse_json(file_.metadata["description"], name_, "its description")) {}

  bool is_version_1() const { return file_.metadata.at("version") == "1"; }
  JsonField description() const { return {json_, name_, "description"}; }

  std::vector<Tensor> take_tensors(const JsonField& list) {
    std::vector<Tensor> tensors;
    for (const JsonField& field : list.list()) tensors.push_back(take_tensor(field, file_));
    return tensors;
  }

  ModelParts take_parts(const JsonField& description) {
    const std::string& task = description["task"].text();
    description["task"].require(task == "classification" || task == "regression",
                                "classification or regression");
    ModelParts parts{.task = task == "regression" ? Task::regression : Task::classification,
                     .features = description["features"].integer(1, largest_size),
                     .input_scale = description["input_scale"].as<float>()};
    for (const JsonField& label : description["labels"].list()) {
      parts.labels.push_back(label.as<int>());
    }
    if (description.has("label_names")) parts.label_names = description["label_names"].texts();
    if (description.has("image")) {
      const std::vector<Index> sides = description["image"].integers(1, largest_size);
      description["image"].require(sides.size() == 3, "a height, a width and a number of channels");
      parts.image = {sides[0], sides[1], sides[2]};
    }
    if (description.has("table")) {
      is_version_1() ? version_1::add_table(parts, description["table"])
                     : void(parts.table = restore_table(description["table"]));
    }
    if (description.has("settings")) parts.settings = description["settings"].texts_by_name();
    if (description.has("input_origins"))
      parts.input_origins = description["input_origins"].numbers();
    if (description.has("output_origins"))
      parts.output_origins = description["output_origins"].numbers();
    for (const JsonField& range :
         description.has("ranges") ? description["ranges"].list() : std::vector<JsonField>()) {
      const std::vector<JsonField> ends = range.list();
      range.require(ends.size() == 2, "the least and the greatest value");
      parts.extents.push_back({ends[0].as<float>(), ends[1].as<float>()});
    }
    for (const auto& [name, list] : operation_lists) {
      if (!is_version_1() || list != &ModelParts::inputs) {
        parts.*list = take_operations(description[name]);
      }
    }
    return parts;
  }

  void expect_all_taken() const {
    if (file_.tensors.empty()) return;
    fail(name_, "no operation uses its tensor ", file_.tensors.begin()->first);
  }

  Model assemble(ModelParts parts) const {
    try {
      return Model(std::move(parts));
    } catch (const Error& error) {
      fail(name_, error.what());
    }
  }

 private:
  Operations take_operations(const JsonField& list) {
    Operations operations;
    for (const JsonField& field : list.list()) {
      const std::string& name = field["operation"].text();
      if (!known_.contains(name)) {
        fail(name_, "uses the unknown operation \"", name,
             "\"; a program that defines it can read the file with load<ItsType>(path)");
      }
      std::vector<Index> values{latest(operations)};
      if (field.has("from")) {
        values = field["from"].integers(0, latest(operations));
        field["from"].require(!values.empty() && values.size() <= Operation::most_inputs,
                              "one to eight values");
      }
      append(operations, known_.at(name)(field, take_tensors(field["tensors"])), values);
    }
    return operations;
  }

  std::string name_;
  const Restorers& known_;
  Safetensors file_;
  Json json_;
};

inline Model decode(InputFile& input, const Restorers& known) {
  Source source(input, format, known);
  ModelParts parts = source.take_parts(source.description());
  source.expect_all_taken();
  return source.assemble(std::move(parts));
}

}  // namespace troupe::model_file
