#pragma once

// A model as a C++ header. What it writes is described in docs/deployment.md.

#include <string>
#include <string_view>
#include <vector>

#include "troupe/core/fingerprint.hpp"
#include "troupe/export/header_table.hpp"

namespace troupe {

namespace exporting {

/// `Scratch`, and the `predict` that takes an array.
inline std::string array_interface(HeaderDetail& detail, const Model& model) {
  const ModelParts& parts = model.parts();
  const bool moved = !parts.input_origins.empty();
  const bool scaled = parts.input_scale != 1 || moved;
  const char* sample = scaled ? "scratch.input" : "input";
  const auto origins = [&](const Origins& all) {
    return detail.define("double", "origins", "[]",
                         braced(all, [](double origin) { return literal(origin); }));
  };
  HeaderFlow flow(detail);
  if (scaled) {
    flow.line("for (int i = 0; i < input_count; ++i) scratch.input[i] = ",
              moved ? "static_cast<float>(input[i] - " + origins(parts.input_origins) + "[i])"
                    : "input[i] * " + literal(parts.input_scale),
              ';');
  }
  flow.line("if (!detail::all_finite<input_count>(", sample, ")) return false;");
  const auto input =
      flow.through("The network's inputs", "inputs", parts.inputs, {sample, {1, parts.features}});
  if (model.has_gate()) {
    const auto scores = flow.through("The gate", "layers", parts.gate, input);
    flow.line("[[maybe_unused]] const int expert = detail::largest(", scores.name, ", ",
              model.members(), ");");
  }
  auto values = flow.through("The members", "layers", parts.members, input,
                             model.has_gate() ? Running::one_expert : Running::all_members);
  values = flow.through("Their combination", "head", parts.head, values);
  values = flow.through("The target's units", "units", parts.units, values);
  if (parts.output_origins.empty()) {
    flow.line("detail::copy(", values.name, ", output_count, output);");
  } else {
    flow.line("for (int i = 0; i < output_count; ++i) output[i] = static_cast<double>((",
              values.name, ")[i]) + ", origins(parts.output_origins), "[i];");
  }
  return message(
      "\n// They are doubles if the values are too far from 0 for floats.\nusing Input = ",
      moved ? "double" : "float",
      ";\nusing Output = ", parts.output_origins.empty() ? "float" : "double", R"(;

// Working memory, for one thread at a time. It need not be initialised. On a small stack, make it
// static.
struct Scratch {
)",
      scaled || parts.table ? "  float input[input_count];\n" : "", flow.scratch_fields(), R"(};

// Reads input_count values, and writes output_count probabilities or regression values. If an input
// is NaN or infinite, it writes nothing and returns false.
inline bool )",
      parts.table ? "predict_encoded" : "predict",
      "(const Input* input, Output* output, [[maybe_unused]] Scratch& scratch) {\n",
      flow.statements(), "  return true;\n}\n");
}

inline std::string label_interface(const Model& model) {
  if (model.labels().empty()) return {};
  std::vector<std::string> names;
  for (Index c = 0; c < model.outputs(); ++c) names.push_back(model.label_name(c));
  return message("\n// The class of each output.\ninline constexpr std::int32_t labels[] = ",
                 braced(model.labels(), [](int label) { return message(label); }),
                 ";\ninline constexpr const char* label_names[] = ",
                 braced(names, [](const std::string& name) { return literal(name); }), R"(;

// The place of the highest probability in what predict wrote.
inline int most_probable(const float* output) { return detail::largest(output, output_count); }
)");
}

}  // namespace exporting

/// A C++17 header that computes `model.predict` for one sample, in the namespace
/// `troupe_models::NAME`. The name is made an identifier first.
inline std::string to_header(const Model& model, std::string_view name) {
  using namespace exporting;
  HeaderDetail detail;
  std::string functions = array_interface(detail, model);
  if (model.parts().table) functions += row_interface(detail, *model.parts().table);
  const std::string body = message("\ninline constexpr int input_count = ", model.features(),
                                   ";\ninline constexpr int output_count = ", model.outputs(),
                                   ";\n\nnamespace detail {\n", detail.functions, detail.constants,
                                   "\n}  // namespace detail\n", label_interface(model), functions);
  const std::string space = "troupe_models::" + identifier(name, "model");
  return message(R"(// A model exported by troupe. It needs C++17, and no heap, exceptions or files.
// Its interface is at the end of this file, after the weights.

#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <utility>
)",
                 model.parts().table ? "#include <limits>\n#include <string_view>\n" : "",
                 kernels::choose_lanes, "\nnamespace ", space, R"( {
// This keeps a linker from merging two models of the same name, or code for different vectors.
inline namespace TROUPE_WITH_LANES(version_)",
                 std::hex, fingerprint(body), ", TROUPE_LANES) {\n", body,
                 "\n}  // inline namespace\n}  // namespace ", space, '\n', kernels::forget_lanes);
}

}  // namespace troupe
