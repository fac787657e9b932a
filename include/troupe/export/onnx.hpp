#pragma once

// A model as ONNX. It needs protozero. The graph is described in docs/deployment.md.

#include <map>
#include <string>
#include <utility>

#include "troupe/export/onnx_operations.hpp"
#include "troupe/export/onnx_table.hpp"

namespace troupe {

namespace exporting {

/// Adds the graph's inputs.
inline std::string samples_of(OnnxGraph& graph, const ModelParts& parts) {
  if (parts.table) return OnnxTable(graph, *parts.table).samples();
  if (parts.input_origins.empty()) return graph.input("input", OnnxType::float32, {parts.features});
  const std::string input = graph.input("input", OnnxType::float64, {parts.features});
  return graph.cast(graph("Sub", {input, graph.list(parts.input_origins)}), OnnxType::float32);
}

/// Runs each expert on the rows that the gate gives it, and returns the results in the rows' order.
inline std::string route(OnnxGraph& graph, const Model& model, const std::string& samples) {
  const ModelParts& parts = model.parts();
  const Index width = shape_after(parts.inputs, {1, parts.features}).width;
  const std::string inputs =
      OnnxFlow(graph, samples, parts.features, parts.input_scale).through(parts.inputs).joined();
  const auto from = [&](const std::string& x) { return OnnxFlow(graph, x, width); };
  // ArgMax gives a tie to the lower index, as we do.
  const std::string picks =
      graph("ArgMax", {from(inputs).through(parts.gate).joined()}, {{"axis", 1}, {"keepdims", 0}});
  const std::string first_axis = graph.list({0});
  Texts rows;
  Texts results;
  for (Index expert = 0; expert < model.members(); ++expert) {
    const std::string chosen = graph("Equal", {picks, graph.scalar<std::int64_t>(expert)});
    rows.push_back(graph("Squeeze", {graph("NonZero", {chosen}), first_axis}));
    const std::string share = graph("Gather", {inputs, rows.back()});
    results.push_back(from(share).through(parts.members, expert).joined());
  }
  const std::string all = graph.concat(results, 0);
  return graph("ScatterND", {all, graph.reshape(graph.concat(rows, 0), {-1, 1}), all});
}

}  // namespace exporting

/// The bytes of an ONNX file that computes `model.predict`.
inline std::string to_onnx(const Model& model) {
  using namespace exporting;
  const ModelParts& parts = model.parts();
  OnnxGraph graph;
  const std::string samples = samples_of(graph, parts);
  OnnxFlow flow = model.has_gate() ? OnnxFlow(graph, route(graph, model, samples), model.outputs())
                                   : OnnxFlow(graph, samples, parts.features, parts.input_scale);
  if (!model.has_gate()) flow.through(parts.inputs).through(parts.members);
  std::string outputs = flow.through(parts.head).through(parts.units).joined();
  if (!parts.table) {
    // A ReLU or a kWTA may swallow a NaN. This carries it, and an infinity, to the row's outputs.
    const std::string sums = graph("ReduceSum", {samples, graph.list({1})});
    outputs = graph("Add", {outputs, graph("Mul", {sums, graph.scalar(0.0F)})});
  }
  const bool moved = !parts.output_origins.empty();
  if (moved)
    outputs =
        graph("Add", {graph.cast(outputs, OnnxType::float64), graph.list(parts.output_origins)});
  graph.output(model.task() == Task::classification ? "probabilities" : "values", outputs,
               moved ? OnnxType::float64 : OnnxType::float32, model.outputs());

  std::map<std::string, std::string> metadata;
  for (Index c = 0; c < std::ssize(model.labels()); ++c) {
    metadata[message("label_", c)] = model.label_name(c);
  }
  return std::move(graph).file(metadata);
}

}  // namespace troupe
