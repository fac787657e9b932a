#include <cfenv>
#include <cmath>
#include <future>
#include <thread>
#include <vector>

#include "support/catch.hpp"
#include "support/training.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

constexpr Index features = 19;

Model trained(const AnyCombiner& combiner, const Dataset& data = clouds(100, features, 4),
              Index width = 33) {
  const Sequential member{Dense{width}, Relu{}, Dense{9}, KWinners{0.7}};
  return fit(Ensemble{3, member, combiner}, data, Adam{.rate = 0.01F}, {.epochs = 2, .batch = 20});
}

/// One of each combiner and task, of growing widths.
const std::vector<Model>& models() {
  static const std::vector<Model> all = [] {
    std::vector<Model> list;
    for (const auto& named : combiners()) {
      for (const Dataset& data : {clouds(100, features, 4), curves(100, features)}) {
        list.push_back(trained(named.second, data, 1 + 20 * std::ssize(list)));
      }
    }
    return list;
  }();
  return all;
}

Matrix softmax(const Matrix& logits) {
  const Eigen::ArrayXXf powers = logits.array().exp();
  return powers.colwise() / powers.rowwise().sum();
}

Tensor random_tensor(Index members, Index rows, Index cols) {
  const Matrix values = noise(rows, members * cols) / std::sqrt(static_cast<float>(rows));
  return {members, rows, cols, [&](View to) { Cpu::upload(view_of(values), to.joined()); }};
}

Operation affine(Index members, Index inputs, Index outputs, bool relu) {
  return Operation(Affine{relu},
                   {random_tensor(members, inputs, outputs), random_tensor(members, 1, outputs)});
}

/// Whether each row, on one thread and on two, gives the outputs that it has among the others.
bool is_alike_alone(const Model& model, const Matrix& x) {
  const auto [predicted, members] = model.predict_with_members(x);
  for (Index r = 0; r < x.rows(); ++r) {
    const auto alone = model.predict_with_members(x.row(r), Cpu(2));
    if (!same_bits(model.predict(x.row(r), Cpu(1)), predicted.row(r)) ||
        !same_bits(alone.predicted, predicted.row(r)) ||
        !same_bits(alone.members.back(), members.back().row(r))) {
      return false;
    }
  }
  return true;
}

}  // namespace

TEST_CASE("A model describes itself") {
  const Model model = trained(Kwta{});
  CHECK(model.task() == Task::classification);
  CHECK((model.features() == features && model.outputs() == 4 && model.members() == 3));
  CHECK(model.parameters() == 3 * (20 * 33 + 34 * 9 + 10 * 4) + 13 * 4);
  CHECK_FALSE(model.has_gate());
}

TEST_CASE("Predictions follow from the members' outputs") {
  const Matrix x = noise(50, features, 2);
  SECTION("Independent takes the mean of probabilities") {
    const Model model = trained(Independent{});
    const std::vector<Matrix> f = model.member_outputs(x);
    CHECK(distance(model.predict(x), (softmax(f[0]) + softmax(f[1]) + softmax(f[2])) / 3) < 1e-6);
  }
  SECTION("Average takes the mean of logits") {
    const Model model = trained(Average{});
    const std::vector<Matrix> f = model.member_outputs(x);
    CHECK(distance(model.predict(x), softmax((f[0] + f[1] + f[2]) / 3)) < 1e-6);
  }
  SECTION("Regression outputs are in the target's units") {
    const Model model = trained(Independent{}, curves(100, features));
    const std::vector<Matrix> f = model.member_outputs(x);
    CHECK(f[2].col(1).minCoeff() > 300);
    CHECK(distance(model.predict(x), (f[0] + f[1] + f[2]) / 3) < 1e-3);
  }
  SECTION("A gate picks one expert") {
    const Model model = trained(GatedArgmax{.hard = true});
    const std::vector<Matrix> f = model.member_outputs(x);
    const Eigen::VectorXi experts = model.experts(x);
    CHECK(experts.minCoeff() < experts.maxCoeff());
    Matrix chosen(x.rows(), 4);
    for (Index r = 0; r < x.rows(); ++r) chosen.row(r) = f.at(experts[r]).row(r);
    CHECK(distance(model.predict(x), softmax(chosen)) < 1e-6);
  }
}

TEST_CASE("The prediction and the members' outputs are the same together as apart") {
  const Model regressor = trained(Kwta{}, curves(100, features));
  ModelParts twice_scaled = regressor.parts();
  twice_scaled.units.push_back(twice_scaled.units.at(0));
  const Matrix x = noise(GENERATE(0, 5000), features, 2);
  for (const Model& model :
       {trained(Independent{}), trained(GatedArgmax{}), regressor, Model(twice_scaled)}) {
    const auto [predicted, members] = model.predict_with_members(x);
    CHECK((predicted == model.predict(x) && members == model.member_outputs(x)));
  }
}

TEST_CASE("Under kWTA a negative winner loses to the zeroed class") {
  const ModelParts parts{
      .features = 2, .labels = {5, 9}, .head = {Operation(KWinners{0.75}), Operation(Softmax{})}};
  const Matrix logits{{-1, -3}, {3, 1}, {0, 0}};
  CHECK(distance(Model(parts).predict(logits), softmax(Matrix{{-1, 0}, {3, 0}, {0, 0}})) < 1e-6);
  CHECK(Model(parts).classify(logits) == Eigen::Vector3i(9, 5, 5));
}

TEST_CASE("Any Eigen matrix or expression is input") {
  const Model model = trained(Kwta{});
  const ByteMatrix bytes = (noise(30, features).array().abs() * 3).cast<unsigned char>();
  const Matrix x = bytes.cast<float>();
  const Matrix expected = model.predict(x);
  // What surrounds a block must not be read.
  Matrix frame = Matrix::Constant(40, 30, NAN);
  frame.block(3, 5, 30, features) = x;
  const Eigen::MatrixXf by_column = x;

  CHECK(same_bits(model.predict(bytes), expected));
  CHECK(same_bits(model.predict(by_column), expected));
  CHECK(same_bits(model.predict(Eigen::MatrixXd(x.cast<double>())), expected));
  CHECK(same_bits(model.predict(x.cast<int>()), expected));
  CHECK(same_bits(model.predict((x + x).array() / 2), expected));
  CHECK(same_bits(model.predict(frame.block(3, 5, 30, features)), expected));
  CHECK(same_bits(model.predict(by_column.row(7)), expected.row(7)));
}

TEST_CASE("Prediction writes its block of the output and no more") {
  const Matrix x = noise(10, features);
  Workspace workspace;
  for (const Model& model : models()) {
    Matrix frame = Matrix::Constant(12, 9, -7);
    Matrix expected = frame;
    model.predict(x, frame.block(1, 2, 10, model.outputs()), workspace);
    expected.block(1, 2, 10, model.outputs()) = model.predict(x);
    CHECK(same_bits(frame, expected));
  }
}

TEST_CASE("No rows give no predictions") {
  const Matrix none(0, features);
  const Model model = trained(GatedArgmax{});
  CHECK((model.predict(none).rows() == 0 && model.predict(none).cols() == 4));
  CHECK(model.classify(none).size() == 0);
  CHECK(model.experts(none).size() == 0);
  CHECK(model.member_outputs(none).at(2).rows() == 0);
}

TEST_CASE("A row's bits do not depend on its batch") {
  // Several blocks of rows, half of them sparse.
  Matrix x = noise(4500, features, 2);
  x.topRows(2000) = (x.topRows(2000).array() - 1).max(0);
  for (const Model& model : models()) {
    const Matrix all = model.predict(x);
    for (const Index first : {0, 1990, 4090, 4400}) {
      for (const Index rows : {1, 2, 5, 17, 100}) {
        CAPTURE(structure(model), first, rows);
        CHECK(same_bits(model.predict(x.middleRows(first, rows)), all.middleRows(first, rows)));
      }
    }
  }
}

TEST_CASE("A row alone gives the bits of a batch, at any size of layer") {
  const Index members = GENERATE(1, 3);
  const Index inputs = GENERATE(1, 7, 64, 131);
  Matrix x = noise(21, inputs, 2);
  x.topRows(10) = x.topRows(10).cwiseMax(0);
  for (const Index width : {1, 5, 16, 17, 32, 33, 100, 150, 700}) {
    const Operations layers{affine(members, inputs, width, true),
                            affine(members, width, 19, false)};
    const Model model({.task = Task::regression,
                       .features = inputs,
                       .members = layers,
                       .head = {Operation(Mean{})}});
    CAPTURE(members, inputs, width);
    CHECK(is_alike_alone(model, x));

    const auto through = [&](const Operation& layer, const Matrix& values) {
      const auto part = [&](int tensor) {
        const ConstView all = layer.tensors()[tensor].view();
        Matrix last(all.rows, all.cols);
        Cpu::download(all.member(members - 1), view_of(last));
        return last;
      };
      return Matrix((values * part(0)).rowwise() + part(1).row(0));
    };
    const Matrix expected = through(layers[1], through(layers[0], x).cwiseMax(0));
    CHECK(distance(model.member_outputs(x).back(), expected) < 1e-4);
  }
}

TEST_CASE("A row alone gives the bits of a batch, through each kind of operation") {
  const Index width = GENERATE(3, 20, 600, 1100);
  const auto silu_of_sum = [](auto a, auto b, auto c) { return (a + b) * sigmoid(a + c); };
  const auto long_formula = [](auto a) {
    for (int i = 0; i < 20; ++i) a = a * 0.9F;
    return a;
  };
  Operations members{affine(2, 5, width, false), Operation(KWinners{0.4}), Operation(Relu{})};
  append(members, elementwise<3>(silu_of_sum, {random_tensor(2, 1, width)}), {1, 3});
  members.push_back(elementwise(long_formula));
  members.emplace_back(Standardise{});
  members.emplace_back(Softmax{});
  ModelParts parts{
      .task = Task::regression,
      .features = 4,
      .members = members,
      .units = {Operation(Rescale{}, {random_tensor(1, 1, width), random_tensor(1, 1, width)})},
      .inputs = {Operation(LookUp{}, {row_tensor(std::vector<float>{3, 0, 0, 2, 1})})}};
  SECTION("joined") { parts.head = {Operation(Join{}), affine(1, 2 * width, width, false)}; }
  SECTION("averaged") { parts.head = {Operation(Mean{})}; }
  SECTION("gated") { parts.gate = {affine(1, 5, 2, false)}; }
  CHECK(is_alike_alone(Model(parts), noise(40, 4, 2)));
}

TEST_CASE("Experts may share their first layers") {
  const Index width = GENERATE(6, 50);
  const Model model({.task = Task::regression,
                     .features = 4,
                     .members = {affine(1, 4, width, true), affine(3, width, 2, false)},
                     .gate = {affine(1, 4, 3, false)}});
  const Matrix x = noise(40, 4, 2);
  const auto [predicted, members] = model.predict_with_members(x);
  const Eigen::VectorXi experts = model.experts(x);
  CHECK(experts.maxCoeff() > 0);
  for (Index r = 0; r < x.rows(); ++r) {
    CHECK(same_bits(predicted.row(r), members.at(experts[r]).row(r)));
  }
  CHECK(is_alike_alone(model, x));
}

TEST_CASE("A row's prediction leaves the caller's floating-point mode, and does not follow it") {
  const Model model = trained(Kwta{});
  const Matrix x = noise(1, features);
  const Matrix expected = model.predict(x);
  std::fesetround(FE_UPWARD);
  const Matrix found = model.predict(x);
  CHECK_THROWS(model.predict(Matrix::Constant(1, features, NAN)));
  const auto mode = simd::FloatMode::current();
  std::fesetround(FE_TONEAREST);
  CHECK(same_bits(found, expected));
  CHECK(mode != simd::FloatMode::current());
}

TEST_CASE("One workspace serves any models, and survives an error") {
  Workspace workspace;
  for (const Index rows : {3, 300, 1}) {
    const Matrix x = noise(rows, features, 2);
    for (const Model& model : models()) {
      Matrix out(rows, model.outputs());
      CHECK_THROWS(model.predict(x / 0.0F, out, workspace));
      // A model that is gone by the next call, whose address a new one may take.
      Model(model.parts()).predict(x, out, workspace);
      CHECK(same_bits(out, model.predict(x)));
    }
  }
}

TEST_CASE("Eight threads share one model") {
  const Matrix x = noise(300, features, 2);
  for (const Model& model : models()) {
    const Matrix expected = model.predict(x, Cpu(1));
    std::vector<int> right(8);
    std::vector<std::thread> threads;
    threads.reserve(right.size());
    for (int& count : right) {
      threads.emplace_back([&, counter = &count] {
        for (int i = 0; i < 3; ++i) *counter += same_bits(model.predict(x, Cpu(2)), expected);
      });
    }
    for (std::thread& thread : threads) thread.join();
    CHECK(right == std::vector(8, 3));
  }
}

TEST_CASE("Several threads train and predict in bulk at once, and share the workers") {
  const Dataset data = clouds(400, features, 4);
  const Matrix x = noise(3000, features, 2);
  const Ensemble network{3, Sequential{Bagged{Dense{90}, SingleOut{}}, Dense{60}, Relu{}}, Kwta{}};
  const auto work = [&](int threads) {
    const Model model = fit(network, data, Adam{}, {.epochs = 2, .batch = 200}, Cpu(threads));
    return model.predict(x, Cpu(threads));
  };
  const Matrix expected = work(1);
  CHECK(same_bits(work(4), expected));
  auto first = std::async(std::launch::async, work, 2);
  auto second = std::async(std::launch::async, work, 5);
  CHECK(same_bits(work(3), expected));
  CHECK(same_bits(first.get(), expected));
  CHECK(same_bits(second.get(), expected));
}

TEST_CASE("Outputs that overflow are an error that names the row") {
  const auto heavy = [](Index members, Index rows, Index cols) {
    const auto fours = [](View to) { std::fill_n(to.data, to.rows * to.stride, 4.0F); };
    return Operation(Affine{},
                     {Tensor(members, rows, cols, fours), Tensor(members, 1, cols, fours)});
  };
  ModelParts parts{.features = 2, .labels = {0, 1}, .members = {heavy(3, 2, 2)}};
  SECTION("after the head") { parts.head = {Operation(Mean{}), Operation(Softmax{})}; }
  SECTION("in the gate") { parts.gate = {heavy(1, 2, 3)}; }
  SECTION("in an expert") { parts.gate = {Operation(Softmax{}), heavy(1, 2, 3)}; }
  const Model model(parts);
  Matrix x = noise(20'000, 2);
  x.row(19'000).setConstant(3e38F);
  CHECK_THROWS_WITH(model.predict(x, Cpu(2)), says("the outputs for row 19000 "));
  CHECK_THROWS_AS(model.member_outputs(x), Overflow);
  CHECK_THROWS_WITH(model.predict(x.middleRows(18'998, 3)), says("the outputs for row 2 "));
}

TEST_CASE("Prediction names bad input") {
  const Model model = trained(Average{});
  Matrix x = noise(5000, features);
  Matrix out(2, 4);
  Workspace workspace;
  CHECK_THROWS_WITH(model.predict(x.leftCols(3)), says("the input has 3 columns; expected 19"));
  CHECK_THROWS_WITH(model.predict(x, out, workspace), says("is 2 x 4; expected 5000 x 4"));
  CHECK_THROWS_WITH(model.experts(x), says("this model has no gate"));
  CHECK_THROWS_WITH(models()[1].classify(x), says("this is a regression model"));
  x(4999, 18) = NAN;
  CHECK_THROWS_WITH(model.predict(x), says("row 4999, column 18 of the input is nan"));
  CHECK_THROWS_WITH(model.predict(x.bottomRows(1)), says("row 0, column 18 of the input is nan"));
  x(4999, 3) = -INFINITY;
  CHECK_THROWS_WITH(model.predict(x.bottomRows(2)), says("row 1, column 3 of the input is -inf"));
}

TEST_CASE("Parts that do not fit make no model") {
  const ModelParts whole = trained(Kwta{}).parts();
  const auto check = [&](const auto& damage, const char* text) {
    ModelParts parts = whole;
    damage(parts);
    CHECK_THROWS_WITH(Model(parts), says(text));
  };
  check([](auto& parts) { parts.features = 7; }, "is 3 x 19 x 33; expected 3 x 7 x 33");
  check([](auto& parts) { parts.head.clear(); }, "after its head is 3 x 4; expected 1 x 4");
  check([](auto& parts) { parts.gate = parts.members; }, "after its gate is 3 x 4; expected 1 x 3");
  check([](auto& parts) { parts.labels.pop_back(); }, "it has 3 labels; expected 4");
  check([](auto& parts) { parts.labels[1] = 0; }, "labels repeat");
  check([](auto& parts) { parts.input_scale = 0; }, "the input scale is 0");
  check([](auto& parts) { parts.head[1] = Operation(Affine{}); }, "has 0 tensors; expected 2");
}
