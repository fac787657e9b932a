#pragma once

// `save` and `load`. The format is described in docs/formats.md.

#include <zlib.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <limits>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "troupe/io/atomic_file.hpp"
#include "troupe/io/encoding_json.hpp"
#include "troupe/io/safetensors.hpp"
#include "troupe/model.hpp"
#include "troupe/operations/built_in.hpp"

namespace troupe {

namespace model_file {

/// A kind of file. Checkpoints are the other.
struct Format {
  const char* name;
  const char* noun;
  int version;
};

inline constexpr Format format{"troupe", "model", 1};

/// A model's lists of operations, under their names in the file.
inline constexpr std::array<std::pair<const char*, Operations ModelParts::*>, 4> lists{
    {{"members", &ModelParts::members},
     {"gate", &ModelParts::gate},
     {"head", &ModelParts::head},
     {"units", &ModelParts::units}}};

/// CRC-32 of the description, then of the tensors in the order of their names.
inline std::string checksum(const Safetensors& file) {
  uLong crc = 0;
  const auto add = [&](std::string_view bytes) {
    crc = crc32_z(crc, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  };
  add(file.metadata.at("description"));
  for (const auto& [name, entry] : file.tensors) add(file.bytes_of(entry));
  return std::to_string(crc);
}

/// Adds a tensor to the file, and returns its description.
inline Json store(ConstView values, const std::string& name, Safetensors& file) {
  const Index begin = std::ssize(file.data);
  for (Index m = 0; m < values.members; ++m) {
    for (Index r = 0; r < values.rows; ++r) {
      file.data.append(reinterpret_cast<const char*>(values.row(m, r)),
                       values.cols * sizeof(float));
    }
  }
  const std::vector<Index> shape{values.members, values.rows, values.cols};
  file.tensors[name] = {shape, begin, std::ssize(file.data)};
  return {{"name", name}, {"shape", shape}};
}

inline Json store(const std::vector<Tensor>& tensors, const std::string& name, Safetensors& file) {
  Json all = Json::array();
  for (const Tensor& tensor : tensors) {
    all.push_back(store(tensor.view(), message(name, '.', all.size()), file));
  }
  return all;
}

inline Json store(const Operation& operation, const std::string& name, Safetensors& file) {
  Json settings = Json::object();
  for (const auto& [key, value] : operation.settings()) {
    expect(std::isfinite(value), operation.name(), key.c_str(), value, "a finite number to save");
    settings[key] = value;
  }
  const Json tensors = store(operation.tensors(), name, file);
  return {{"operation", operation.name()}, {"settings", settings}, {"tensors", tensors}};
}

inline Json store(const ModelParts& parts, const std::string& prefix, Safetensors& file) {
  Json description = {{"task", parts.task == Task::regression ? "regression" : "classification"},
                      {"features", parts.features},
                      {"input_scale", parts.input_scale},
                      {"labels", parts.labels}};
  if (!parts.label_names.empty()) description["label_names"] = parts.label_names;
  if (const ImageShape image = parts.image) {
    description["image"] = {image.height, image.width, image.channels};
  }
  if (parts.table) description["table"] = store(*parts.table);
  for (const auto& [name, list] : lists) {
    Json& operations = description[name] = Json::array();
    for (const Operation& operation : parts.*list) {
      operations.push_back(store(operation, message(prefix, name, '.', operations.size()), file));
    }
  }
  return description;
}

inline void seal(Safetensors& file, Format kind, const Json& description) {
  file.metadata = {{"format", kind.name},
                   {"version", std::to_string(kind.version)},
                   {"description", description.dump()}};
  file.metadata["checksum"] = checksum(file);
}

inline Safetensors encode(const ModelParts& parts) {
  Safetensors file;
  seal(file, format, store(parts, "", file));
  return file;
}

inline void write(const Safetensors& contents, const std::filesystem::path& path) {
  AtomicFile file(path);
  file.write(contents.header());
  file.write(contents.data);
  file.commit();
}

/// Reads a file that is ours, of our version, and whole.
inline Safetensors read_verified(InputFile& input, Format kind) {
  Safetensors file = Safetensors::read_header(input, kind.noun);
  if (const std::string& found = file.metadata["format"]; found != kind.name) {
    fail(input.name(), "is a safetensors file, but not a troupe ", kind.noun,
         found.empty() ? "" : ": its format is " + found);
  }
  if (file.metadata["version"] != std::to_string(kind.version)) {
    fail(input.name(), "its format version is ", file.metadata["version"], "; expected ",
         kind.version, ". A newer troupe may read it");
  }
  file.read_data(input);
  if (!file.metadata.contains("description") || file.metadata["checksum"] != checksum(file)) {
    fail(input.name(), "is damaged: its checksum does not match its description and weights");
  }
  return file;
}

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

template <class Number>
Number setting(const JsonField& field) {
  using Limits = std::numeric_limits<Number>;
  const double value = field.number();
  // The largest 64-bit integers round up as doubles, and so would pass a test with <=.
  const auto highest = static_cast<double>(Limits::max());
  const bool fits =
      value >= static_cast<double>(Limits::lowest()) &&
      (Limits::is_integer ? value < highest + 1 && value == std::floor(value) : value <= highest);
  field.require(fits, "a number that its type can hold");
  return static_cast<Number>(value);
}

template <Forward T>
Operation restore(const JsonField& settings, std::vector<Tensor> tensors) {
  T operation{};
  std::size_t known = 0;
  visit_settings(operation, [&]<class Number>(std::string_view name, Number& number) {
    number = setting<Number>(settings[std::string(name)]);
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
                     .input_scale = setting<float>(description["input_scale"])};
    for (const JsonField& label : description["labels"].list()) {
      parts.labels.push_back(setting<int>(label));
    }
    if (description.has("label_names")) parts.label_names = description["label_names"].texts();
    if (description.has("image")) {
      const std::vector<Index> sides = description["image"].integers(1, largest_size);
      description["image"].require(sides.size() == 3, "a height, a width and a number of channels");
      parts.image = {sides[0], sides[1], sides[2]};
    }
    if (description.has("table")) parts.table = restore_table(description["table"]);
    for (const auto& [list_name, list] : lists) {
      for (const JsonField& field : description[list_name].list()) {
        const std::string& name = field["operation"].text();
        if (!known_.contains(name)) {
          fail(name_, "uses the unknown operation \"", name,
               "\"; a program that defines it can read the file with load<ItsType>(path)");
        }
        const std::vector<Tensor> tensors = take_tensors(field["tensors"]);
        (parts.*list).push_back(known_.at(name)(field["settings"], tensors));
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

}  // namespace model_file

/// Writes a model, whole or not at all. The same model always gives the same bytes.
inline void save(const Model& model, const std::filesystem::path& path) {
  model_file::write(model_file::encode(model.parts()), path);
}

/// Reads a model that may use the operations `Own` beside ours.
template <Forward... Own>
Model load(InputFile file) {
  return model_file::decode(file, model_file::restorers<Own...>(BuiltInOperations{}));
}

template <Forward... Own>
Model load(const std::filesystem::path& path) {
  return load<Own...>(InputFile(path));
}

}  // namespace troupe
