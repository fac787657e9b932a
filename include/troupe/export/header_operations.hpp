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
#include "troupe/export/steps.hpp"

namespace troupe::exporting {

/// The functions and constants that a header's `predict` uses.
struct HeaderDetail {
  std::string functions{kernels::bits};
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
    constants += message("\ninline constexpr ", type, ' ', name, sizes, " = ", values, ";\n");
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
    for (const auto& [name, size] : sizes_) fields += message("  float ", name, '[', size, "];\n");
    return fields;
  }

 private:
  void add(const Affine& affine, const Place& place) {
    detail_.need({kernels::product});
    call(message("affine<", place.output.width, '>'), place,
         message(place.input.width, ", ", tensors(place, "weights", "bias")));
    if (affine.relu) rectify(place);
  }

  void add(const Elementwise& formula, const Place& place) {
    std::vector<Index> widths;
    std::string arguments;
    for (const Index value : place.values) {
      if (!widths.empty()) arguments += values_[value].own() + ", ";
      widths.push_back(values_[value].shape.width);
    }
    for (const ConstView& values : place.tensors) {
      arguments += tensor("values", values) + ", ";
      widths.push_back(values.cols);
    }
    call(detail_.define_formula(definition_of(formula.program, widths)), place,
         message(arguments, place.output.width));
  }

  void add(LookUp, const Place& place) {
    detail_.need({kernels::look_up});
    call("look_up", place, message(tensor("columns", place.tensors[0]), ", ", place.output.width));
  }

  void add(KWinners kwinners, const Place& place) {
    detail_.need({kernels::kwinners});
    const Index width = place.input.width;
    call("kwinners", place, message(width, ", ", winners(kwinners.keep, width)));
  }

  void add(Softmax, const Place& place) {
    detail_.need({kernels::softmax});
    call("softmax", place, message(place.input.width));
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
    detail_.need({kernels::product, kernels::window, kernels::convolve});
    call(message("convolve<", place.tensors[0].cols, '>'), place,
         message(fields_of(convolve.window), ", ", tensors(place, "weights", "bias")));
    if (convolve.relu) rectify(place);
  }

  void add(const PoolMaximum& pool, const Place& place) {
    detail_.need({kernels::window, kernels::max_pool});
    call("max_pool", place, fields_of(pool.window));
  }

  void add(PoolMean, const Place& place) {
    detail_.need({kernels::mean});
    call("mean", place, message(place.input.width, ", ", place.output.width));
  }

  /// Writes `function(x, arguments, y)` for each member.
  void call(const std::string& function, const Place& place, const std::string& arguments) {
    const std::string text = message("detail::", function, '(', values_[place.values[0]].own(),
                                     ", ", arguments, ", ", values_.back().own(), ");");
    if (place.output.members == 1) return line(text);
    line("for (int m = 0; m < ", place.output.members, "; ++m) {\n    ", text, "\n  }");
  }

  void rectify(const Place& place) {
    detail_.need({kernels::relu});
    const Index count = place.output.members * place.output.width;
    line("detail::relu(", values_.back().name, ", ", count, ", ", values_.back().name, ");");
  }

  /// Defines an operation's two tensors, and returns the running member's as arguments.
  std::string tensors(const Place& place, const char* first, const char* second) {
    const std::string arguments = tensor(first, place.tensors[0]);
    return arguments + ", " + tensor(second, place.tensors[1]);
  }

  std::string tensor(const char* kind, ConstView values) {
    expect_size("export", "the size of a member's weights", values.rows * values.cols);
    std::string text = "{\n";
    for (Index m = 0; m < values.members; ++m) {
      text += "  " + braced(values_of(values.member(m)), literal<float>, "  ") + ",\n";
    }
    const std::string sizes =
        message('[', values.members, "][", values.rows, " * ", values.cols, ']');
    return message(detail_.define("float", kind, sizes, text + '}'), '[',
                   values.members == 1 ? "0" : member_, ']');
  }

  static std::string fields_of(const Window& window) {
    const ImageShape in = window.input;
    const ImageShape out = window.output(1);
    return message('{', in.height, ", ", in.width, ", ", in.channels, ", ", window.size, ", ",
                   window.stride, ", ", window.padding, ", ", out.height, ", ", out.width, '}');
  }

  HeaderDetail& detail_;
  std::string statements_;
  /// Of the list at hand. The last is the result of the operation that is being written.
  std::vector<Value> values_;
  const char* member_ = "m";
  std::map<std::string, Index> sizes_;
};

}  // namespace troupe::exporting
