#pragma once

// Each built-in operation as a line of C++.

#include <algorithm>
#include <array>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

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

  Index count = 0;
};

/// The statements that take one sample through operations, which write to the two halves of a
/// `Scratch` in turn.
class HeaderFlow {
 public:
  explicit HeaderFlow(HeaderDetail& detail) : detail_(detail) {}

  /// The next operation reads the sample again.
  void start(std::string sample, Index width) {
    values_ = std::move(sample);
    shape_ = {1, width};
    half_ = 0;
  }

  /// Behind a gate, the statements read the member's number from `expert`.
  void through(const char* title, const Operations& operations, Running running) {
    if (!operations.empty()) statements_ += message("\n  // ", title, '\n');
    member_ = running == Running::one_expert ? "expert" : "m";
    shape_ = for_each_operation(operations, shape_, running,
                                [&](const auto& each, const Place& place) { add(each, place); });
  }

  template <class... Parts>
  void line(const Parts&... parts) {
    statements_ += message("  ", parts..., '\n');
  }

  const std::string& statements() const { return statements_; }
  /// Where the last result lies.
  const std::string& values() const { return values_; }

  std::string scratch_fields() const {
    std::string fields;
    for (std::size_t half = 0; half < halves.size(); ++half) {
      fields += message("  float ", halves[half], '[', sizes_[half], "];\n");
    }
    return fields;
  }

 private:
  static constexpr std::array halves{'a', 'b'};

  void add(const Affine& affine, const Place& place) {
    detail_.need({kernels::product});
    call(message("affine<", place.output.width, '>'), place,
         message(place.input.width, ", ", tensors(place, "weights", "bias")));
    if (affine.relu) rectify(place);
  }

  void add(Relu, const Place& place) {
    detail_.need({kernels::relu});
    call("relu", place, message(place.input.width));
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
    if (place.input.members == 1) return;
    add(PoolMean{}, {Join::shape(place.input, {}), place.output, {}});
  }

  /// The members lie side by side already.
  static void add(Join, const Place&) {}

  void add(Rescale, const Place& place) {
    detail_.need({kernels::rescale});
    call("rescale", place, message(place.input.width, ", ", tensors(place, "scale", "offset")));
  }

  void add(StandardiseImage, const Place& place) {
    detail_.need({kernels::standardise});
    call("standardise", place, message(place.input.width, ", ", literal(variance_floor)));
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
    const auto own = [](const std::string& values, Shape shape) {
      return shape.members == 1 ? values : message(values, " + m * ", shape.width);
    };
    const std::string x = std::exchange(values_, message("scratch.", halves[half_]));
    sizes_[half_] = std::max(sizes_[half_], place.output.members * place.output.width);
    half_ = 1 - half_;
    const std::string text = message("detail::", function, '(', own(x, place.input), ", ",
                                     arguments, ", ", own(values_, place.output), ");");
    if (place.output.members == 1) return line(text);
    line("for (int m = 0; m < ", place.output.members, "; ++m) {\n    ", text, "\n  }");
  }

  void rectify(const Place& place) {
    detail_.need({kernels::relu});
    const Index count = place.output.members * place.output.width;
    line("detail::relu(", values_, ", ", count, ", ", values_, ");");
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
  std::string values_;
  Shape shape_;
  const char* member_ = "m";
  std::size_t half_ = 0;
  std::array<Index, 2> sizes_{1, 1};
};

}  // namespace troupe::exporting
