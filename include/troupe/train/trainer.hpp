#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "troupe/combiners/ensemble.hpp"
#include "troupe/model.hpp"
#include "troupe/optimizers/optimizer.hpp"
#include "troupe/train/ranks/member_share.hpp"
#include "troupe/train/targets.hpp"
#include "troupe/train/trainer_options.hpp"

namespace troupe {

[[noreturn]] inline void diverged(const char* what, std::int64_t step) {
  fail("Trainer", "training diverged: ", what, " is not finite at step ", step,
       "; lower the rate, or scale the inputs down");
}

/// A network in training, with its data and optimizer:
///
///     trainer.start_epoch();
///     while (trainer.steps_left() > 0) trainer.step();
///     const double loss = trainer.finish_epoch();
///
/// It is compiled once for each device, whatever the network and optimizer.
template <class Device = Cpu>
class Trainer {
 public:
  Trainer(const std::type_identity_t<Network<Device>>& network, Dataset data,
          std::type_identity_t<AnyOptimizerOn<Device>> optimizer, TrainerOptions options = {},
          Device device = Device())
      : device_(std::move(device)),
        data_(std::move(data)),
        optimizer_(std::move(optimizer)),
        options_(checked(std::move(options), data_)),
        share_(options_.ranks, network.members),
        targets_(data_, loss_for(data_.task(), options_.loss)),
        built_(measure_and_build(network)) {
    troupe::set_precision(device_, options_.precision);
    device_.load(data_.inputs().view(), data_.inputs().scale(), targets_.view());
    share_.expect_alike(
        data_, std::same_as<Device, Cpu>, options_.clip.has_value(),
        message(parameter_count(), " parameters, epochs ", options_.epochs, ", batch ",
                options_.batch, ", rate ", rate(), " and seed ", options_.seed,
                options_.precision == Precision::bfloat16 ? ", in bfloat16" : ""));
  }

  /// Starts an epoch that uses every row once, in a new random order.
  void start_epoch() {
    finish_any_epoch();
    order_ = data_.rows();
    shuffle(std::span(order_), stream_for(Purpose::order, options_.seed).fork(epochs_));
    begin();
  }

  /// Starts an epoch over these rows of the data's inputs, in this order.
  void start_epoch(std::vector<int> rows) {
    expect_size("Trainer", "the number of rows", std::ssize(rows));
    finish_any_epoch();
    order_ = data_.subset(std::move(rows)).rows();
    begin();
  }

  Index steps_per_epoch() const { return divide_up(data_.size(), options_.batch); }
  Index steps_left() const { return divide_up(rows_left_, options_.batch); }

  /// Trains on the epoch's next batch. It does not wait for the device, and on one rank it
  /// allocates nothing.
  void step(float rate) {
    expect_not_negative("Trainer::step", "the rate", rate);
    const Index rows = next_rows();
    device_.step(rows, rate, [&] {
      const bool fused = Device::fuses_update && !options_.clip;
      differentiate(rows, fused ? &optimizer_.update : nullptr);
      using Memory = Arena<Device>;
      const Memory& arena = ledger_.arena;
      if (options_.clip) device_.clip(arena.run(Memory::weights, Memory::fixed), *options_.clip);
      device_.update(arena.run(fused ? Memory::others : Memory::weights, Memory::paced),
                     optimizer_.update);
      for (const PacedParameter& paced : ledger_.paced) device_.update(paced, optimizer_.update);
    });
    rows_left_ -= rows;
    ++steps_;
    trained_in_ = epochs_;
  }

  void step() { step(optimizer_.rate); }

  /// Returns the mean training loss of the epoch's steps. Throws if one was not finite.
  double finish_epoch() {
    const Index rows = rows_done();
    if (rows == 0) fail("Trainer::finish_epoch", "no step was taken; expected at least one");
    const double loss = summed_loss();
    order_.clear();
    rows_left_ = 0;
    ++epochs_;
    for (const auto& action : ledger_.after_epoch) action(device_, epochs_);
    return loss / static_cast<double>(rows);
  }

  /// Stores the next batch's gradient in `parameters()` and returns its loss. Nothing is updated,
  /// and the next step sees the same batch and masks.
  double gradient() {
    const Index rows = next_rows();
    return device_.rehearse([&] { differentiate(rows, nullptr); }).loss / static_cast<double>(rows);
  }

  /// The network as it stands, folded for prediction. Only rank 0 gets all members.
  Model model() { return share_.gather(parts()); }

  /// The same with this rank's members alone.
  ModelParts parts() {
    Combination combination{data_.task(), trained_in_};
    built_.combiner.fold(device_, combination);
    ModelParts parts{.task = data_.task(),
                     .features = data_.features(),
                     .input_scale = data_.inputs().scale(),
                     .labels = data_.labels(),
                     .gate = std::move(combination.gate),
                     .head = std::move(combination.head),
                     .units = targets_.back_to_units(),
                     .label_names = data_.label_names(),
                     .image = data_.inputs().image(),
                     .inputs = data_.input_layers(),
                     .settings = ledger_.defaults,
                     .output_origins = data_.target_origins()};
    built_.members.fold(device_, parts.members);
    if (!all_finite(parts)) diverged("a weight", steps_);
    return parts;
  }

  /// A copy of where training stands, between any two steps. Throws if it has diverged. Only rank 0
  /// gets all members.
  TrainerState state() {
    TrainerState state{tensors(), steps_, epochs_, resumed_rows_, resumed_loss_};
    if (rows_done() > 0) state.rows = rows_done(), state.loss = summed_loss();
    for (const std::vector<Tensor>& tensors : state.parameters) {
      if (!all_finite(tensors[0])) diverged("a weight", steps_);
    }
    share_.gather(state, built_.member_matrices);
    return state;
  }

  /// Takes on the state of a trainer like this one. If that was inside an epoch, the next
  /// `start_epoch` leaves out the rows that were done. All ranks take on rank 0's.
  void restore(TrainerState state) {
    share_.scatter(
        state, built_.member_matrices, [&] { expect_fits(state, whole_sizes(), optimizer_.slots); },
        [&] { return tensors(); });
    for (std::size_t i = 0; i < state.parameters.size(); ++i) {
      for (Index slot = 0; const Tensor& tensor : state.parameters[i]) {
        device_.upload(tensor.view(), ledger_.arena.slot_of(ledger_.matrices[i], slot++));
      }
    }
    order_.clear();
    rows_left_ = 0;
    steps_ = state.steps;
    epochs_ = state.epochs;
    trained_in_ = state.rows > 0 ? epochs_ : std::max(epochs_ - 1, 0);
    resumed_rows_ = state.rows;
    resumed_loss_ = state.loss;
  }

  /// What the optimizer and the policies say of themselves.
  Notes notes() const {
    Notes all = ledger_.notes;
    all.emplace_back("rate", rate());
    for (const auto& one : optimizer_.notes) all.push_back(one);
    return all;
  }

  /// In the device's memory, in the order in which the members and then the combiner made them.
  const std::vector<Parameter>& parameters() const { return ledger_.parameters; }

  /// How many values are learned, on all ranks together.
  Index parameter_count() const {
    Index count = 0;
    for (std::size_t i = 0; const ConstView& sizes : whole_sizes()) {
      if (ledger_.learns[i++]) count += sizes.size();
    }
    return count;
  }

  const MemberShare& share() const { return share_; }
  const TrainingTargets& targets() const { return targets_; }
  /// The values that settings took for being left unset.
  const Facts& defaults() const { return ledger_.defaults; }
  Device& device() { return device_; }
  float rate() const { return optimizer_.rate; }
  std::int64_t steps() const { return steps_; }

 private:
  struct Built {
    typename Network<Device>::Member members;
    /// How many of the ledger's matrices are theirs.
    std::size_t member_matrices;
    typename AnyCombinerOn<Device>::Trainable combiner;
    Stages input_layers;
    /// `inputs` is the memory of the input layers.
    View samples, inputs;
    BatchTargets targets;
    View f, df, losses;
  };

  Built measure_and_build(const Network<Device>& network) {
    const Index weights = targets_.view().weights.cols;
    if (data_.member_weights() != nullptr && weights != network.members) {
      fail("Trainer", "there are row weights for ", weights, " members; expected ",
           network.members);
    }
    ledger_.resumed_defaults = options_.resumed_defaults;
    build(network);
    ledger_.arena.allocate(device_, optimizer_.slots);
    return build(network);
  }

  Built build(const Network<Device>& network) {
    const Plan plan{data_.task(), options_.batch, options_.epochs, options_.initialization};
    Builder<Device> root(device_, ledger_, plan, {}, stream_for(Purpose::network, options_.seed));
    MemberRange range = share_.range();
    range.factors = network.factors;
    for (const auto& [rate, decay, dropout] : network.factors) {
      root.note({{"member rate", rate}, {"member decay", decay}, {"member dropout", dropout}});
    }
    auto for_members = root.branch(range);
    const Shape input = data_.network_input();
    auto members = network.build_member(for_members, input, data_.outputs());
    const Shape output{network.members, members.shape.width};
    const auto another = [&](Builder<Device>& builder, Index outputs) {
      auto alone = builder.branch(1);
      return network.build_member(alone, input, outputs);
    };
    const auto resident = [&](const Tensor& tensor) {
      return std::same_as<Device, Cpu> ? tensor.view() : root.constant(tensor);
    };
    const Stages input_layers(device_, data_.input_layers(), {1, data_.features()}, resident);
    const Targets all = targets_.view();
    return {.members = std::move(members),
            .member_matrices = ledger_.matrices.size(),
            .combiner = network.combiner.build(root, {input, output, another}),
            .input_layers = input_layers,
            .samples = root.batch({1, data_.features()}),
            .inputs = root.batch({1, input_layers.floats() + 1}),
            .targets = {all.classes ? root.template batch<int>({1, 1}) : BasicView<int>{},
                        all.values ? root.batch({1, all.values.cols}) : View{},
                        root.batch({1, all.weights.cols}), options_.label_smoothing},
            .f = root.batch(output),
            .df = root.batch(output),
            .losses = root.batch({output.members, 1})};
  }

  void differentiate(Index rows, const typename Device::Update* fused_update) {
    const BatchTargets targets = built_.targets.top(rows);
    Pass<Device> pass{
        device_,     rows, epochs_, targets_.loss()->objective, targets, built_.losses.top(rows),
        fused_update};
    const View f = pass(built_.f);
    const View df = pass(built_.df);
    device_.gather(pass(built_.samples), targets);
    const ConstView x = built_.input_layers.run(device_, pass(built_.samples), built_.inputs.data);
    built_.members.forward(pass, x, share_.own(f));
    share_.exchange(f);
    built_.combiner.train(pass, x, f, df);
    device_.tally(pass.losses);
    built_.members.backward(pass, x, share_.own(f), share_.own(df), View{});
  }

  /// A loop that leaves out `finish_epoch` would otherwise repeat one order and never average.
  void finish_any_epoch() {
    if (rows_done() > 0) finish_epoch();
  }

  void begin() {
    const Index done = resumed_rows_;
    if (done > std::ssize(order_)) {
      const std::size_t rows = std::exchange(order_, {}).size();
      fail("Trainer", "the epoch has ", rows, " rows; expected the ", done, " restored or more");
    }
    rows_left_ = std::ssize(order_) - done;
    device_.start_epoch(std::span(order_).subspan(static_cast<std::size_t>(done)));
    device_.resume(steps_, {resumed_loss_});
    resumed_rows_ = 0;
    resumed_loss_ = 0;
  }

  Index rows_done() const { return std::ssize(order_) - rows_left_; }

  double summed_loss() {
    const Tally tally = device_.finish_epoch();
    if (tally.diverged_at >= 0) diverged("the loss", tally.diverged_at + 1);
    return tally.loss;
  }

  std::vector<std::vector<Tensor>> tensors() {
    std::vector<std::vector<Tensor>> all;
    for (const Panels& matrix : ledger_.matrices) {
      all.emplace_back();
      for (int slot = 0; slot <= optimizer_.slots; ++slot) {
        all.back().push_back(snapshot(device_, ledger_.arena.slot_of(matrix, slot)));
      }
    }
    return all;
  }

  /// The sizes of the ledger's matrices, with the other ranks' members.
  std::vector<ConstView> whole_sizes() const {
    std::vector<ConstView> sizes;
    sizes.reserve(ledger_.matrices.size());
    for (const Panels& matrix : ledger_.matrices) sizes.push_back(matrix.whole);
    for (std::size_t i = 0; i < built_.member_matrices; ++i) sizes[i].members = share_.range().of;
    return sizes;
  }

  Index next_rows() const {
    if (rows_left_ == 0) fail("Trainer", "no batch is left; expected start_epoch() first");
    return std::min(rows_left_, options_.batch);
  }

  Device device_;
  Dataset data_;
  AnyOptimizerOn<Device> optimizer_;
  TrainerOptions options_;
  MemberShare share_;
  TrainingTargets targets_;
  Ledger<Device> ledger_;
  Built built_;
  std::vector<int> order_;
  Index rows_left_ = 0;
  std::int64_t steps_ = 0;
  int epochs_ = 0;
  int trained_in_ = 0;
  /// From `restore` until the epoch starts.
  Index resumed_rows_ = 0;
  double resumed_loss_ = 0;
};

}  // namespace troupe
