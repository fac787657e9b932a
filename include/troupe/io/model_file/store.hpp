#pragma once

// From a model to its description and tensors.

#include <cmath>
#include <string>
#include <vector>

#include "troupe/io/model_file/format.hpp"
#include "troupe/io/model_file/formula.hpp"
#include "troupe/io/model_file/table.hpp"
#include "troupe/operations/elementwise.hpp"

namespace troupe::model_file {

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

/// `number` is its place in its list.
inline Json store(const Operation& operation, Index number, const std::string& name,
                  Safetensors& file) {
  Json settings = Json::object();
  for (const auto& [key, value] : operation.settings()) {
    expect(std::isfinite(value), operation.name(), key.c_str(), value, "a finite number to save");
    settings[key] = value;
  }
  const Json tensors = store(operation.tensors(), name, file);
  Json stored{{"operation", operation.name()}, {"settings", settings}, {"tensors", tensors}};
  for (const Index back : operation.reach()) stored["from"].push_back(number - back);
  if (const auto* known = operation.as<Elementwise>()) stored["formula"] = store(known->program);
  return stored;
}

inline Json store(const ModelParts& parts, const std::string& prefix, Safetensors& file) {
  Json description = {{"task", name_of(parts.task)},
                      {"features", parts.features},
                      {"input_scale", parts.input_scale},
                      {"labels", parts.labels}};
  if (!parts.label_names.empty()) description["label_names"] = parts.label_names;
  if (const ImageShape image = parts.image) {
    description["image"] = {image.height, image.width, image.channels};
  }
  if (parts.table) description["table"] = store(*parts.table);
  if (!parts.settings.empty()) description["settings"] = parts.settings;
  if (!parts.input_origins.empty()) description["input_origins"] = parts.input_origins;
  if (!parts.output_origins.empty()) description["output_origins"] = parts.output_origins;
  for (const auto [low, high] : parts.extents)
    description["ranges"].push_back(Json::array({low, high}));
  for (const auto& [name, list] : operation_lists) {
    Json& operations = description[name] = Json::array();
    for (const Operation& operation : parts.*list) {
      const Index number = std::ssize(operations);
      operations.push_back(store(operation, number, message(prefix, name, '.', number), file));
    }
  }
  return description;
}

inline Safetensors encode(const ModelParts& parts) {
  Safetensors file;
  seal(file, format, store(parts, "", file));
  return file;
}

}  // namespace troupe::model_file
