#pragma once

// An ONNX model as protocol buffers. The field numbers are those of onnx.proto.

#include <concepts>
#include <cstdint>
#include <map>
#include <protozero/pbf_writer.hpp>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "troupe/export/columns.hpp"

namespace troupe::exporting {

/// Those of ONNX 1.8, from 2020. A runtime refuses versions newer than itself.
inline constexpr int onnx_ir_version = 7;
inline constexpr int onnx_opset = 13;
inline constexpr int onnx_ml_opset = 2;

enum class OnnxType { float32 = 1, int64 = 7, text = 8, boolean = 9, float64 = 11 };

using Integers = std::vector<std::int64_t>;
using Texts = std::vector<std::string>;

/// Nodes are added in the order in which they run, and refer to tensors by name.
class OnnxGraph {
 public:
  using Attribute = std::variant<std::int64_t, float, std::string, Integers, Texts>;
  using Attributes = std::map<std::string, Attribute>;

  /// Any number of rows, each of shape `row`. Inputs come first, so that they get their names.
  std::string input(const std::string& wanted, OnnxType type, const Integers& row) {
    std::string name = names_.claim(wanted);
    describe(11 /* input */, name, type, row);
    return name;
  }

  void output(const std::string& wanted, const std::string& tensor, OnnxType type, Index width) {
    const std::string name = names_.claim(wanted);
    write_node("Identity", {tensor}, {name}, {});
    describe(12 /* output */, name, type, {width});
  }

  template <class T>
  std::string constant(const std::vector<T>& values, const Integers& shape) {
    constexpr OnnxType type = std::same_as<T, float>    ? OnnxType::float32
                              : std::same_as<T, double> ? OnnxType::float64
                                                        : OnnxType::int64;
    std::string name = fresh("constant");
    const std::size_t bytes = values.size() * sizeof(T);
    if (graph_.size() + bytes > most_bytes) {
      fail("export", "the model takes more than 2 GB, which is the limit of an ONNX file");
    }
    Writer graph(graph_);
    Writer tensor(graph, /*initializer=*/5);
    for (const std::int64_t size : shape) tensor.add_int64(/*dims=*/1, size);
    tensor.add_int32(/*data_type=*/2, static_cast<int>(type));
    tensor.add_string(/*name=*/8, name);
    tensor.add_bytes(/*raw_data=*/9, reinterpret_cast<const char*>(values.data()), bytes);
    return name;
  }

  template <class T = std::int64_t>
  std::string list(const std::vector<T>& values) {
    return constant(values, {std::ssize(values)});
  }

  template <class T>
  std::string scalar(T value) {
    return constant<T>({value}, {});
  }

  Texts node(const char* type, const Texts& inputs, const Attributes& attributes, Index outputs) {
    Texts names;
    while (std::ssize(names) < outputs) names.push_back(fresh(type));
    write_node(type, inputs, names, attributes);
    return names;
  }

  /// Adds a node with one output.
  std::string operator()(const char* type, const Texts& inputs, const Attributes& attributes = {}) {
    return node(type, inputs, attributes, 1)[0];
  }

  std::string cast(const std::string& x, OnnxType type) {
    return (*this)("Cast", {x}, {{"to", static_cast<int>(type)}});
  }

  std::string reshape(const std::string& x, const Integers& shape) {
    return (*this)("Reshape", {x, list(shape)});
  }

  std::string concat(const Texts& pieces, Index axis) {
    return pieces.size() == 1 ? pieces[0] : (*this)("Concat", pieces, {{"axis", axis}});
  }

  std::string pick_columns(const std::string& x, const Integers& columns) {
    return (*this)("Gather", {x, list(columns)}, {{"axis", 1}});
  }

  /// The bytes of the whole model.
  std::string file(const std::map<std::string, std::string>& metadata) && {
    Writer(graph_).add_string(/*name=*/2, "troupe");
    std::string bytes;
    Writer model(bytes);
    model.add_int64(/*ir_version=*/1, onnx_ir_version);
    model.add_string(/*producer_name=*/2, "troupe");
    model.add_message(/*graph=*/7, graph_);
    const auto import = [&](const char* domain, int version) {
      Writer opset(model, /*opset_import=*/8);
      opset.add_string(/*domain=*/1, domain);
      opset.add_int64(/*version=*/2, version);
    };
    import("", onnx_opset);
    if (uses_ml_) import(ml_domain, onnx_ml_opset);
    for (const auto& [key, value] : metadata) {
      Writer entry(model, /*metadata_props=*/14);
      entry.add_string(/*key=*/1, key);
      entry.add_string(/*value=*/2, value);
    }
    return bytes;
  }

 private:
  using Writer = protozero::pbf_writer;

  static constexpr const char* ml_domain = "ai.onnx.ml";
  /// Leaves room below 2^31 for the nodes that follow the last constant.
  static constexpr std::size_t most_bytes = 2'000'000'000;

  std::string fresh(const char* kind) { return names_.claim(message(kind, '_', count_++)); }

  void describe(protozero::pbf_tag_type field, const std::string& name, OnnxType element,
                const Integers& row) {
    Writer graph(graph_);
    Writer info(graph, field);
    info.add_string(/*name=*/1, name);
    Writer type(info, /*type=*/2);
    Writer tensor(type, /*tensor_type=*/1);
    tensor.add_int32(/*elem_type=*/1, static_cast<int>(element));
    Writer shape(tensor, /*shape=*/2);
    Writer(shape, /*dim=*/1).add_string(/*dim_param=*/2, "rows");
    for (const std::int64_t size : row) Writer(shape, /*dim=*/1).add_int64(/*dim_value=*/1, size);
  }

  void write_node(std::string_view type, const Texts& inputs, const Texts& outputs,
                  const Attributes& attributes) {
    Writer graph(graph_);
    Writer entry(graph, /*node=*/1);
    for (const std::string& name : inputs) entry.add_string(/*input=*/1, name);
    for (const std::string& name : outputs) entry.add_string(/*output=*/2, name);
    entry.add_string(/*name=*/3, outputs[0]);
    entry.add_string(/*op_type=*/4, type.data(), type.size());
    for (const auto& [name, value] : attributes) {
      Writer attribute(entry, /*attribute=*/5);
      attribute.add_string(/*name=*/1, name);
      const int kind = std::visit([&](const auto& each) { return write(attribute, each); }, value);
      attribute.add_enum(/*type=*/20, kind);
    }
    if (type == "LabelEncoder") {
      entry.add_string(/*domain=*/7, ml_domain);
      uses_ml_ = true;
    }
  }

  // Each writes an attribute's value, and returns its AttributeType.
  static int write(Writer& to, float value) { return to.add_float(/*f=*/2, value), 1; }
  static int write(Writer& to, std::int64_t value) { return to.add_int64(/*i=*/3, value), 2; }
  static int write(Writer& to, const std::string& text) { return to.add_bytes(/*s=*/4, text), 3; }
  static int write(Writer& to, const Integers& values) {
    for (const std::int64_t value : values) to.add_int64(/*ints=*/8, value);
    return 7;
  }
  static int write(Writer& to, const Texts& texts) {
    for (const std::string& text : texts) to.add_bytes(/*strings=*/9, text);
    return 8;
  }

  std::string graph_;
  Names names_;
  Index count_ = 0;
  bool uses_ml_ = false;
};

}  // namespace troupe::exporting
