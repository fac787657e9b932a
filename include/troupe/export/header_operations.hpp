#pragma once

// Each primitive as a line of C++.

#include <algorithm>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "troupe/export/header_formula.hpp"
#include "troupe/export/header_kernels.hpp"
#include "troupe/export/header_text.hpp"
#include "troupe/export/header_vectors.hpp"
#include "troupe/export/steps.hpp"

namespace troupe::exporting {

/// The functions and constants that a header's `predict` uses.
struct HeaderDetail {
  std::string functions = message(kernels::bits, kernels::vectors, kernels::all_finite);
  std::string constants;

  void need(std::initializer_list<std::string_view> sources) {
    for (const std::string_view source : sources) {
      if (functions.find(source) == std::string::npos) functions += source;
    }
  }

  /// Defines an array, and returns its name.
  std::string define(std::string_view type, std::string_view kind, std::string_view sizes,
                     const std::string& values) {
    const std::string name = message(kind, '_', count++);
    constants += message('\n', type == "float" ? "alignas(alignment) " : "", "inline constexpr ",
                         type, ' ', name, sizes, " = ", values, ";\n");
    return "detail::" + name;
  }

  /// Defines a function of a formula, unless it has the same already, and returns its name.
  std::string define_formula(const std::string& definition) {
    const auto [found, is_new] = formulas.emplace(definition, message("formula_", formulas.size()));
    if (is_new) functions += "\ninline void " + found->second + definition;
    return found->second;
  }

  Index count = 0;
  std::map<std::string, std::string> formulas{};
};

/// The statements that take one sample through operations, which write to a `Scratch`.
class HeaderFlow {
 public:
  /// An array in the generated code.
  struct Value {
    std::string name;
    Shape shape;

    /// The part of member m.
    std::string own() const {
      return shape.members == 1 ? name : message(name, " + m * ", shape.width);
    }
  };

  explicit HeaderFlow(HeaderDetail& detail) : detail_(detail) {}

  /// Returns the result, in a field whose name starts with `memory`. Behind a gate, the statements
  /// read the member's number from `expert`.
  Value through(const char* title, const char* memory, const Operations& operations, Value input,
                Running running = Running::all_members) {
    if (!operations.empty()) statements_ += message("\n  // ", title, '\n');
    member_ = running == Running::one_expert ? "expert" : "m";
    const std::vector<Index> places = places_of(operations);
    values_ = {std::move(input)};
    for_each_operation(operations, values_[0].shape, running, [&](auto& each, const Place& place) {
      const std::string field = message(memory, '_', places[values_.size() - 1]);
      sizes_[field] = std::max(sizes_[field], place.output.members * place.output.width);
      values_.push_back({"scratch." + field, place.output});
      add(each, place);
    });
    return values_.back();
  }

  template <class... Parts>
  void line(const Parts&... parts) {
    statements_ += message("  ", parts..., '\n');
  }

  const std::string& statements() const { return statements_; }

  std::string scratch_fields() const {
    std::string fields;
    for (const auto& [name, size] : sizes_) {
      fields +=
          message("  alignas(detail::alignment) float ", name, '[', size, " + detail::spare];\n");
    }
    return fields;
  }

 private:
  void add(const Affine& affine, const Place& place) {
    const Index inputs = place.input.width;
    const Index outputs = place.output.width;
    // Vectors of inputs take fewer instructions than vectors of outputs that are mostly padding.
    const bool dots = outputs <= 8 && outputs * (inputs / 8 + 12) < 2 * inputs;
    detail_.need({kernels::rectified});
    dots ? detail_.need({kernels::dots}) : detail_.need({kernels::product, kernels::affine});
    call(message(dots ? "dots<" : "affine<", inputs, ", ", outputs, ", ", truth(affine.relu), '>'),
         place, weights_and_bias(place, dots));
  }

  void add(const Elementwise& formula, const Place& place) {
    std::vector<Index> widths;
    std::string arguments;
    for (const Index value : place.values) {
      if (!widths.empty()) arguments += values_[value].own() + ", ";
      widths.push_back(values_[value].shape.width);
    }
    for (const ConstView& values : place.tensors) {
      arguments += row("values", values) + ", ";
      widths.push_back(values.cols);
    }
    call(detail_.define_formula(definition_of(formula.program, widths)), place,
         message(arguments, place.output.width));
  }

  void add(LookUp, const Place& place) {
    detail_.need({kernels::look_up});
    call("look_up", place, message(row("columns", place.tensors[0]), ", ", place.output.width));
  }

  void add(KWinners kwinners, const Place& place) {
    detail_.need({kernels::kwinners});
    const Index width = place.input.width;
    call("kwinners", place, message(width, ", ", winners(kwinners.keep, width)));
  }

  void add(Softmax, const Place& place) {
    detail_.need({kernels::softmax});
    call(message("softmax<", place.input.width, '>'), place, "");
  }

  void add(Mean, const Place& place) {
    detail_.need({kernels::mean});
    line("detail::mean(", values_[place.values[0]].name, ", ",
         place.input.members * place.input.width, ", ", place.output.width, ", ",
         values_.back().name, ");");
  }

  /// The members lie side by side already.
  void add(Join, const Place& place) {
    line("detail::copy(", values_[place.values[0]].name, ", ", place.output.width, ", ",
         values_.back().name, ");");
  }

  void add(Standardise standardise, const Place& place) {
    detail_.need({kernels::standardise});
    call("standardise", place, message(place.input.width, ", ", literal(standardise.epsilon)));
  }

  void add(const Convolve& convolve, const Place& place) {
    detail_.need({kernels::rectified, kernels::product, kernels::window, kernels::convolve});
    call(message("convolve<", convolve.window.input.channels, ", ", place.tensors[0].cols, ", ",
                 truth(convolve.relu), '>'),
         place, fields_of(convolve.window) + ", " + weights_and_bias(place, false));
  }

  void add(const PoolMaximum& pool, const Place& place) {
    detail_.need({kernels::window, kernels::max_pool});
    call(message("max_pool<", pool.window.input.channels, '>'), place, fields_of(pool.window));
  }

  void add(PoolMean, const Place& place) {
    detail_.need({kernels::mean});
    call("mean", place, message(place.input.width, ", ", place.output.width));
  }

  /// Writes `function(x, arguments, y)` for each member.
  void call(const std::string& function, const Place& place, const std::string& arguments) {
    const std::string text =
        message("detail::", function, '(', values_[place.values[0]].own(), ", ", arguments,
                arguments.empty() ? "" : ", ", values_.back().own(), ");");
    if (place.output.members == 1) return line(text);
    line("for (int m = 0; m < ", place.output.members, "; ++m) {\n    ", text, "\n  }");
  }

  /// Defines both, with rows that fill whole vectors, and returns the running member's.
  std::string weights_and_bias(const Place& place, bool transposed) {
    const ConstView all = place.tensors[0];
    const Index rows = transposed ? all.cols : all.rows;
    const Index cols = transposed ? all.rows : all.cols;
    expect_size("export", "the size of a member's weights", rows * round_up(cols, 16));
    const auto matrix = [&](Index m) {
      std::string text = "{\n";
      std::vector<float> values(static_cast<std::size_t>(cols));
      for (Index r = 0; r < rows; ++r) {
        for (Index c = 0; c < cols; ++c) values[c] = transposed ? all(m, c, r) : all(m, r, c);
        text += "    " + braced(values, literal<float>, "    ") + ",\n";
      }
      return text + "  }";
    };
    const std::string weights =
        by_member("weights", all.members, message('[', rows, "][padded(", cols, ")]"), matrix);
    return weights + ", " + row("bias", place.tensors[1], message("padded(", all.cols, ')'));
  }

  /// The same for a tensor of one row, in an array of this `size`.
  std::string row(const char* kind, ConstView values, const std::string& size = "") {
    const std::string sizes = '[' + (size.empty() ? message(values.cols) : size) + ']';
    return by_member(kind, values.members, sizes, [&](Index m) {
      return braced(values_of(values.member(m)), literal<float>, "  ");
    });
  }

  template <class Text>
  std::string by_member(const char* kind, Index members, const std::string& sizes,
                        const Text& own) {
    std::string text = "{\n";
    for (Index m = 0; m < members; ++m) text += "  " + own(m) + ",\n";
    return message(detail_.define("float", kind, message('[', members, ']', sizes), text + '}'),
                   '[', members == 1 ? "0" : member_, ']');
  }

  static std::string fields_of(const Window& window) {
    const ImageShape in = window.input;
    const ImageShape out = window.output(1);
    return message('{', in.height, ", ", in.width, ", ", window.size, ", ", window.stride, ", ",
                   window.padding, ", ", out.height, ", ", out.width, '}');
  }

  HeaderDetail& detail_;
  std::string statements_;
  /// Of the list at hand. The last is the result of the operation that is being written.
  std::vector<Value> values_;
  const char* member_ = "m";
  std::map<std::string, Index> sizes_;
};

}  // namespace troupe::exporting
