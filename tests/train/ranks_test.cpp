// An ensemble whose members lie on several ranks.

#include "support/ranks.hpp"

#include <optional>
#include <vector>

#include "support/catch.hpp"
#include "support/images.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

using Messages = std::vector<std::string>;

/// Rank 0's model, and all that its callback was told.
struct Learned {
  std::optional<Model> model;
  std::string reports;

  bool operator==(const Learned& other) const {
    return same_bits(*model, *other.model) && reports == other.reports;
  }
};

Learned train_on(int size, const Network<Cpu>& network, const Dataset& data,
                 const FitOptions& options) {
  std::vector<Learned> each(size);
  const Messages errors = Job(size).run([&](const Ranks& ranks) {
    Learned& own = each[ranks.rank()];
    FitOptions shared = options;
    shared.ranks = ranks;
    shared.on_epoch = [&](const EpochReport& report) {
      const Score score = report.validation.value_or(Score{});
      own.reports += message(std::hexfloat, report.training_loss, score.loss, score.accuracy, ' ',
                             report.steps, ' ', report.trained_parameters, '\n');
      return Next::go_on;
    };
    own.model = fit(network, data, Adam{.rate = 0.01F}, shared, Cpu(1));
  });
  REQUIRE(errors == Messages(size));
  for (const Learned& other : each) CHECK(other.reports == each[0].reports);
  if (size > 1) CHECK(each.back().model->members() < network.members);
  return each[0];
}

void check_ranks_agree(const Network<Cpu>& network, const Dataset& data) {
  const FitOptions options{.epochs = 2, .batch = 20, .validation = 0.2};
  const Learned alone = train_on(1, network, data, options);
  CHECK(train_on(2, network, data, options) == alone);
  CHECK(train_on(3, network, data, options) == alone);
}

/// What each of three ranks throws, if `change` has its way with their options.
Messages errors_with(const std::function<void(int rank, FitOptions&, Dataset&)>& change,
                     Index members = 3) {
  return Job(3).run([&](const Ranks& ranks) {
    FitOptions options{.epochs = 3, .batch = 10, .ranks = ranks};
    Dataset data = clouds(40, 3, 2);
    change(ranks.rank(), options, data);
    ranks.together([&] { fit(Ensemble{members, Dense{4}, Kwta{}}, data, Sgd{}, options, Cpu(1)); });
  });
}

}  // namespace

TEST_CASE("One, two and three ranks give the same model") {
  const Dataset classes = clouds(60, 9, 5);
  const Dataset targets = curves(60, 9);
  int turn = 0;
  for (const auto& [layer_name, layer] : hidden_layers(7)) {
    for (const auto& [combiner_name, combiner] : combiners()) {
      CAPTURE(layer_name, combiner_name);
      // Shares are even or not, and of one member or more.
      const Ensemble network{3 + ++turn % 3, Sequential{layer, layer}, combiner};
      check_ranks_agree(network, turn % 2 == 0 ? targets : classes);
    }
  }
}

TEST_CASE("Ranks do not change layers whose panels and tiles depend on their members") {
  const Dataset sparse = regression((noise(60, 70).array() - 1).max(0), noise(60, 20, 2));
  check_ranks_agree(Ensemble{4, Sequential{Dense{70}, Relu{}, Dense{200}, Relu{}}, Kwta{}}, sparse);
  // The first layer takes other tiles for four, two and one of these members.
  const Dataset wide = regression((noise(60, 300).array() - 1).max(0), noise(60, 3, 2));
  check_ranks_agree(Ensemble{4, Sequential{Dense{32}, Relu{}}, Average{}}, wide);
}

TEST_CASE("Ranks do not change convolutions") {
  const Dataset data = image_clouds(30, {5, 4, 2});
  for (int turn = 0; const auto& [name, layer] : image_layers(8)) {
    CAPTURE(name);
    check_ranks_agree(Ensemble{4, image_network(layer), combiners()[turn++ % 5].second}, data);
  }
}

TEST_CASE("A run that one number of ranks saved resumes on any other") {
  const Dataset data = clouds(60, 6, 3, 1);
  const Bagged member{Dense{5}, SingleOut{}, 2};
  for (const auto& [name, combiner] : combiners()) {
    const Ensemble network{4, member, combiner};
    FitOptions options{.epochs = 4, .batch = 16, .validation = 0.2, .best = Best::loss};
    // The last epochs do harm, so the best model is the saved one.
    options.schedule = [](const Progress& now) { return now.epoch < 2 ? 0.01F : 3.0F; };
    const Learned unbroken = train_on(1, network, data, options);
    for (const auto& [before, after] : {std::pair(1, 3), {3, 2}, {2, 1}}) {
      CAPTURE(name, before, after);
      std::optional<FitState> saved;
      int step = 0;
      options.checkpoint.defaults = [] {
        return Facts{{"balance", exactly(GatedArgmax::usual_balance)}};
      };
      options.checkpoint.open = [&](const Setup&) {
        return Saver{saved, [&] { return step++ == 7; },
                     [&](FitState state) { saved = saved.value_or(std::move(state)); }};
      };
      CHECK(train_on(before, network, data, options) == unbroken);
      REQUIRE(saved->trainer.steps == 7);
      CHECK(train_on(after, network, data, options) == unbroken);
    }
  }
}

TEST_CASE("Only the members' outputs travel in a step") {
  const Dataset data = clouds(40, 30, 10);
  Job job(2);
  std::size_t received = 0;
  job.run([&](const Ranks& ranks) {
    Trainer<> trainer(Ensemble{5, Dense{50}, GatedArgmax{}}, data, Adam{},
                      {.batch = 20, .ranks = ranks}, Cpu(1));
    trainer.start_epoch();
    const std::size_t before = job.bytes_received(ranks.rank());
    trainer.step();
    if (ranks.leads()) received = job.bytes_received(0) - before;
  });
  CHECK(received == 1 + 3 * 20 * 10 * sizeof(float));
}

TEST_CASE("One rank's wish to stop is every rank's") {
  std::vector<int> epochs(2);
  const Messages errors = Job(2).run([&](const Ranks& ranks) {
    FitOptions options{.ranks = ranks};
    options.on_epoch = [&](const EpochReport&) {
      return ++epochs[ranks.rank()] == 2 && !ranks.leads() ? Next::stop : Next::go_on;
    };
    fit_twice(Ensemble{2, Dense{3}}, clouds(40, 3, 2), Sgd{}, options, 1, Cpu(1));
  });
  CHECK(errors == Messages(2));
  CHECK(epochs == std::vector{2, 2});
}

TEST_CASE("Every rank hears why one failed") {
  const auto throws_in_a_step = [](int rank, FitOptions& options, Dataset&) {
    options.on_step = [rank](const Progress& now) {
      if (rank == 1 && now.step == 5) fail("disk", "full");
    };
  };
  CHECK(errors_with(throws_in_a_step) ==
        Messages{"rank 1: disk: full", "disk: full", "rank 1: disk: full"});

  const auto throws_before = [](int rank, FitOptions&, Dataset&) {
    if (rank == 2) fail("data", "missing");
  };
  CHECK_THAT(errors_with(throws_before)[0], says("rank 2: it left before the work was done"));
}

TEST_CASE("Ranks refuse what would not give one process's model") {
  const auto other_data = [](int rank, FitOptions&, Dataset& data) {
    if (rank == 2) data = clouds(40, 3, 2, 3.001F);
  };
  CHECK_THAT(errors_with(other_data)[0], says("the ranks differ in their data"));
  CHECK_THAT(
      errors_with([](int rank, FitOptions& options, Dataset&) { options.epochs += rank; })[0],
      says("the ranks differ in their options"));
  const auto other_precision = [](int rank, FitOptions& options, Dataset&) {
    if (rank == 1) options.precision = Precision::bfloat16;
  };
  CHECK_THAT(errors_with(other_precision)[0], says("differ in their options") && says("bfloat16"));
  CHECK_THAT(errors_with([](int, FitOptions& options, Dataset&) { options.clip = 1; })[0],
             says("clip needs the whole gradient"));
  CHECK_THAT(errors_with([](int, FitOptions&, Dataset&) {}, 2)[0], says("3 ranks for 2 members"));
}
