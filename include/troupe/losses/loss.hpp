#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "troupe/core/fingerprint.hpp"
#include "troupe/core/formula/slope.hpp"
#include "troupe/core/formula/trace.hpp"
#include "troupe/core/objective.hpp"
#include "troupe/losses/losses.hpp"

namespace troupe {

/// A loss is a formula over `Term`s, which is summed over a row's outputs:
///
///     auto operator()(auto output, auto target) const;
///     static constexpr Task task;          // optional; for classes, `output` is a log-probability
///     static constexpr Scaling scaling;    // optional; of regression targets
///     static auto link(auto output);       // optional; what the model makes of an output
///     static constexpr int degree;         // optional; the power of the target's units in it
///     void validate() const;               // optional; throws
///     std::string text() const;            // optional; its name and settings
template <class T>
concept LossFormula = std::invocable<const T&, Term<float>, Term<float>>;

/// Any loss.
class Loss {
 public:
  struct Parts {
    Objective objective;
    std::string text;
    Scaling scaling = Scaling::standardised;
    int degree = 0;
    /// Empty without a link.
    std::optional<Program> link_formula{};
    /// On plain numbers, for validation.
    std::function<float(float output, float target)> at{};
    std::function<float(float output)> link = std::identity{};
  };

  template <LossFormula T>
  Loss(T loss) {  // NOLINT(google-explicit-constructor): it converts as std::function does
    if constexpr (requires { loss.validate(); }) loss.validate();
    Parts parts{objective_of(loss), {}};
    if constexpr (requires { loss.text(); }) {
      parts.text = loss.text();
    } else {
      const Program& formula = parts.objective.formula;
      const auto* bytes = reinterpret_cast<const char*>(formula.steps);
      parts.text = message("own:", fingerprint({bytes, formula.size * sizeof(Program::Step)}));
    }
    if constexpr (requires { T::scaling; }) parts.scaling = T::scaling;
    if constexpr (requires { T::degree; }) parts.degree = T::degree;
    parts.at = [loss](Number output, Number target) { return Number(loss(output, target)).value; };
    if constexpr (requires { loss.link(Number{}); }) {
      parts.link_formula = trace<1>([&](auto output) { return loss.link(output); });
      parts.link = [loss](Number output) { return Number(loss.link(output)).value; };
    }
    parts_ = std::make_shared<const Parts>(std::move(parts));
  }

  const Parts* operator->() const { return parts_.get(); }
  bool operator==(const Loss& other) const { return parts_->text == other->text; }

 private:
  using Number = Term<float>;

  template <class T>
  static Objective objective_of(const T& loss) {
    Objective objective{.kind = std::same_as<T, CrossEntropy> ? Objective::cross_entropy
                                : std::same_as<T, Squared>    ? Objective::squared
                                                              : Objective::other};
    constexpr Task task = [] {
      if constexpr (requires { T::task; }) return T::task;
      return Task::regression;
    }();
    objective.task = task;
    objective.formula = trace<2>(loss);
    objective.slope = trace<2>(
        [&](auto output, auto target) { return with_slope(loss, output, {1}, target).slope; });
    objective.on_cpu = [loss](auto& cpu, const auto&... views) {
      cpu.template loss_by<task>(loss, views...);
    };
    return objective;
  }

  std::shared_ptr<const Parts> parts_;
};

}  // namespace troupe
