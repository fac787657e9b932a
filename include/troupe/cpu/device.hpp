#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "troupe/core/operation.hpp"
#include "troupe/cpu/kernels.hpp"
#include "troupe/cpu/losses.hpp"

namespace troupe {

/// The CPU as a device. Its public members are what every device offers to policies and trainers.
///
/// Views point into memory from `allocate` or a `Tensor`, and those of a batch have their members
/// side by side. An input of one member serves all members of the output. Kernels check nothing:
/// shapes are checked once, when a network is built or a model is assembled.
class Cpu {
 public:
  /// 0 threads means as many as this process can keep running.
  explicit Cpu(int threads = 0) : team_(threads) {}

  /// A device with the same options and none of the state, since each serves one run.
  Cpu another() const { return Cpu(threads()); }

  /// For work on the host, such as validation.
  int threads() const { return team_.threads(); }

  // Memory

  using Memory = Buffer;

  static double capacity() { return cpu::memory_bytes(); }
  /// Zeroed.
  static Memory allocate(Index bytes) { return Buffer(bytes); }

  static void upload(ConstView from, Panels to) { cpu::copy(from, to); }
  static void download(ConstPanels from, View to) { cpu::copy(from, to); }

  /// How wide the panels of a matrix of weights are, or 0 to leave it whole. A device without this
  /// never sees panels. The layout is the same for any threads and instruction set.
  static Index panel_cols(Index rows, Index cols, Index batch) {
    // Threads share a narrow layer by samples, unless its weights are more to move than its batch.
    const bool heavy = cols > 16 && rows * cols >= 16384 && batch < std::max<Index>(cols, 32);
    if (cols < 192 && !heavy) return 0;
    // An even number of about 128 columns, or two that the widest tile spans.
    const auto width = [&](Index count) { return round_up(divide_up(cols, count), 16); };
    return width(2) <= 160 ? width(2) : width(round_up(divide_up(cols, 128), 2));
  }

  // Training runs

  /// Takes the training data, which stays valid on the host. Inputs are multiplied by `scale`.
  void load(SampleView inputs, float scale, const Targets& targets) {
    inputs_ = inputs, scale_ = scale, targets_ = targets;
  }

  void set_precision(Precision precision) { precision_ = precision; }

  /// `order` lists the rows of this epoch, and stays valid until it ends.
  void start_epoch(std::span<const int> order) { order_ = order, tally_ = {}; }

  /// After `start_epoch`: counts on from steps that were taken elsewhere, and their tally.
  void resume(std::int64_t steps, Tally tally) { tick_.step = steps, tally_ = tally; }

  /// Runs `body`, which calls kernels, as the step for the next `rows` rows. A device may instead
  /// replay an earlier step of this epoch that had as many rows.
  template <class Body>
  void step(Index rows, float rate, const Body& body) {
    const simd::FloatMode mode(simd::FloatMode::fast);
    tick_.rate = rate;
    body();
    order_ = order_.subspan(static_cast<std::size_t>(rows));
    ++tick_.step;
  }

  /// Runs `body` as the next step would, but does not move on. Returns its tally alone.
  template <class Body>
  Tally rehearse(const Body& body) {
    const simd::FloatMode mode(simd::FloatMode::fast);
    const Tally before = std::exchange(tally_, {});
    body();
    return std::exchange(tally_, before);
  }

  /// Waits for the epoch's steps so far. More may follow.
  Tally finish_epoch() { return tally_; }

  /// Writes the step's inputs and targets.
  void gather(View x, const BatchTargets& targets) {
    cpu::kernels->gather_copies(team_, inputs_, order_, scale_, batch_.start(x));
    if (targets.values)
      cpu::kernels->gather_copies(team_, {targets_.values}, order_, 1, {targets.values});
    for (Index r = 0; r < x.rows; ++r) {
      if (targets.classes) targets.classes(0, r, 0) = targets_.classes(0, order_[r], 0);
      for (Index m = 0; m < targets.weights.cols; ++m) {
        targets.weights(0, r, m) = targets_.weights(0, order_[r], m);
      }
    }
  }

  /// Adds all of `losses` to the tally.
  void tally(ConstView losses) {
    double sum = 0;
    for (Index r = 0; r < losses.rows; ++r) {
      for (Index m = 0; m < losses.members; ++m) sum += losses(m, r, 0);
    }
    tally_.loss += sum;
    if (!std::isfinite(sum) && tally_.diverged_at < 0) tally_.diverged_at = tick_.step;
  }

  // Optimizers

  using Update = std::function<cpu::StepRule(Tick, Index pitch)>;

  template <class Optimizer>
  static Update compile(Optimizer optimizer) {
    return [optimizer](Tick tick, Index pitch) { return cpu::StepRule(optimizer, tick, pitch); };
  }

  /// Applies stored gradients.
  void update(ParameterRun run, const Update& rule) {
    cpu::update(team_, run, rule(tick_, run.pitch));
  }

  void update(const PacedParameter& paced, const Update& rule) {
    const View values = paced.parameter.value;
    team_.split({values.members, values.size()}, [&](cpu::Share share) {
      for (Index m = share.begin; m < share.end; ++m) {
        rule(paced.tick_of(m, tick_), paced.pitch)
            .apply_within(values.member(m), paced.parameter.gradient.member(m));
      }
    });
  }

  /// Scales stored gradients down, if need be, to a Euclidean norm of `limit`.
  static void clip(ParameterRun run, float limit) { cpu::kernels->clip(run, limit); }

  /// Whether the device has `update_weights`.
  static constexpr bool fuses_update = true;

  /// `weight_gradient` and `update` in one, without storing the gradient.
  void update_weights(ConstView x, ConstView dy, const Weights& weights, const Update& rule) {
    cpu::kernels->update_weights(team_, precision_, batch_.find(x), dy, weights.value,
                                 rule(tick_, weights.pitch));
  }

  // Linear layers

  /// y = x * weights + bias, then a ReLU if `relu`.
  void affine(ConstView x, ConstPanels weights, ConstView bias, bool relu, View y) {
    cpu::kernels->affine(team_, precision_, batch_, x, weights, bias, relu, y);
  }

  /// Unless `y` is empty, first takes `dy` back through the ReLU that made `y`, in place. Then sums
  /// its rows.
  void bias_gradient(ConstView y, View dy, View gradient) {
    cpu::kernels->bias_gradient(team_, y, dy, gradient);
  }

  /// dx = dy * transposed weights.
  void input_gradient(ConstView dy, ConstPanels weights, View dx) {
    cpu::kernels->input_gradient(team_, precision_, dy, weights, dx);
  }

  /// gradient = transposed x * dy.
  void weight_gradient(ConstView x, ConstView dy, Panels gradient) {
    cpu::kernels->weight_gradient(team_, precision_, batch_.find(x), dy, gradient);
  }

  // Values and groups. In a row of W groups, node j of group i is at column j * W + i.

  /// out = formula(inputs...), value by value.
  template <class Formula, class... Inputs>
  void map(Formula formula, View out, Inputs... inputs) {
    cpu::best<cpu::map<Formula, decltype(ConstView(inputs))...>>()(team_, formula, out,
                                                                   ConstView(inputs)...);
  }

  /// The same for a formula over `Term`s, which a GPU runs without a kernel of its own.
  template <class Formula, class... Inputs>
  void compute(Formula formula, View out, Inputs... inputs) {
    map(cpu::OverTerms<Formula>{formula}, out, inputs...);
  }

  /// The same for a formula that is data. An input of one column serves all.
  void interpret(const Program& program, std::span<const ConstView> inputs, View out) {
    cpu::kernels->interpret(team_, program, inputs, out);
  }

  /// Each value of `y` is the one of `x` that its place in `columns` names.
  void look_up(ConstView x, ConstView columns, View y) {
    cpu::kernels->look_up(team_, x, columns, y);
  }

  /// y = (x - mean) / sqrt(variance + epsilon), over each row.
  void standardise_rows(ConstView x, float epsilon, View y) {
    cpu::kernels->standardise_rows(team_, x, epsilon, y);
  }

  /// `dx` may be `dy`.
  void standardise_rows_gradient(ConstView x, float epsilon, ConstView dy, View dx) {
    cpu::kernels->standardise_rows_gradient(team_, x, epsilon, dy, dx);
  }

  /// Keeps the k largest of each row. `y` may be `x`, and `mask` may be empty.
  void kwta(ConstView x, View y, MaskView mask, Index k) {
    cpu::kernels->kwta(team_, x, y, mask, k);
  }

  /// `dx` may be `dy`.
  void kwta_gradient(ConstMaskView mask, ConstView dy, View dx) {
    cpu::kernels->kwta_gradient(team_, mask, dy, dx);
  }

  /// Each group's nodes, times this step's masks, summed.
  template <class Masks>
  void sample(Masks sampler, Stream stream, ConstView nodes, View y) {
    cpu::best<cpu::sample<Masks>>()(team_, sampler, stream, tick_.step, nodes, y);
  }

  template <class Masks>
  void sample_gradient(Masks sampler, Stream stream, ConstView dy, View nodes) {
    cpu::best<cpu::sample_gradient<Masks>>()(team_, sampler, stream, tick_.step, dy, nodes);
  }

  /// Each group's sum, times `scale`.
  void sum_groups(ConstPanels nodes, float scale, View out) {
    cpu::kernels->sum_groups(team_, nodes, scale, out);
  }

  /// Sets each node to the mean of its group.
  void average_groups(Panels nodes, Index group) {
    cpu::kernels->average_groups(team_, nodes, group);
  }

  // Images. A row holds one, and each of its pixels holds its channels or their groups.

  /// Each pixel's nodes, mixed as by `sample`: a draw's position is its place in the rows of `y`.
  template <class Masks>
  void convolve(const Convolution& conv, Masks sampler, Stream stream, ConstView x, View y) {
    cpu::kernels->convolve(team_, precision_, convolution_memory_, conv,
                           {sampler, stream, tick_.step}, x, y);
  }

  /// What `convolve` would work out from the weights on each call, if anything. Only the CPU has
  /// this.
  static std::vector<Tensor> pack_filters(const Window& window, ConstView weights) {
    return cpu::kernels->pack_filters(window, weights);
  }

  /// `dx` may be empty. It always is where members share `x`.
  template <class Masks>
  void convolve_gradient(const Convolution& conv, Masks sampler, Stream stream, ConstView x,
                         ConstView dy, View weight_gradient, View bias_gradient, View dx) {
    cpu::kernels->convolve_gradient(team_, precision_, convolution_memory_, conv,
                                    {sampler, stream, tick_.step}, x, dy, weight_gradient,
                                    bias_gradient, dx);
  }

  /// Unless `choices` is empty, writes there which place in the window won: the first of equals.
  void max_pool(const Window& window, ConstView x, View y, View choices) {
    cpu::kernels->max_pool(team_, window, x, y, choices);
  }

  void max_pool_gradient(const Window& window, ConstView choices, ConstView dy, View dx) {
    cpu::kernels->max_pool_gradient(team_, window, choices, dy, dx);
  }

  /// Moves each image by this step's `Jitter::draw`, and fills with zeros. There is one member.
  void jitter(ImageShape image, Index shift, bool flips, Stream stream, ConstView x, View y) {
    cpu::kernels->jitter(team_, image, shift, flips, mask_stream(stream, tick_.step, 0), x, y);
  }

  // Outputs

  void softmax(ConstView x, View y) { cpu::kernels->softmax(team_, x, y); }

  /// Each member's loss on each row, times the row's weight, and the gradient of their mean over
  /// rows.
  void loss(const Objective& objective, ConstView outputs, const Targets& targets, View losses,
            View gradient) {
    if (objective.kind == Objective::cross_entropy && targets.classes) {
      return cpu::kernels->label_loss(team_, outputs, targets, losses, gradient);
    }
    objective.on_cpu(*this, outputs, targets, losses, gradient);
  }

  /// What that runs. Only the CPU has this.
  template <Task task, class Formula>
  void loss_by(const Formula& formula, ConstView outputs, const Targets& targets, View losses,
               View gradient) {
    if constexpr (task == Task::classification) {
      cpu::best<cpu::class_loss<Formula>>()(team_, formula, outputs, targets, losses, gradient);
    } else {
      cpu::best<cpu::value_loss<Formula>>()(team_, formula, outputs, targets, losses, gradient);
    }
  }

  /// For each expert, the share of the rows' weight on which its score is the highest.
  static void expert_shares(ConstView scores, ConstView weights, View shares) {
    cpu::expert_shares(scores, weights, shares);
  }

  /// Multiplies each expert's `losses` and `df` by its weight on that row, and writes the gradient
  /// of the scores.
  void weigh_experts(const Gating& gating, View losses, View df, View gradient) {
    cpu::kernels->weigh_experts(team_, gating, losses, df, gradient);
  }

  // Prediction

  void apply(const Operation& operation, Tensors tensors, Operation::Views inputs, View y) {
    operation.apply(*this, tensors, inputs, y);
  }

 private:
  cpu::Team team_;
  cpu::Batch batch_;
  cpu::ConvolutionMemory convolution_memory_;
  SampleView inputs_;
  float scale_ = 1;
  Targets targets_;
  std::span<const int> order_;
  Precision precision_ = Precision::float32;
  Tick tick_;
  Tally tally_;
};

}  // namespace troupe
