#include "troupe/data/dataset.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <vector>

#include "support/catch.hpp"
#include "support/noise.hpp"
#include "troupe/data/split.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

using Counts = std::vector<int>;

/// Rows sorted by label, with that many of each.
Dataset sorted(const Counts& sizes) {
  std::vector<int> y;
  for (int label = 0; const int size : sizes) y.insert(y.end(), size, label++);
  return classification(noise(std::ssize(y), 2), Eigen::VectorXi::Map(y.data(), std::ssize(y)));
}

Counts counts(const Dataset& data) {
  Counts found(data.labels().size());
  for (const int row : data.rows()) ++found[data.classes()[row]];
  return found;
}

}  // namespace

TEST_CASE("Labels are numbered in ascending order") {
  const Dataset data = classification(noise(4, 2), Eigen::Vector4i(1'000'000, -1, 10, -1));
  CHECK(data.labels() == std::vector{-1, 10, 1'000'000});
  CHECK(data.classes() == std::vector<int>{2, 0, 1, 0});
  CHECK((data.size() == 4 && data.features() == 2 && data.outputs() == 3));
}

TEST_CASE("A data set converts any matrix, and takes over one that is moved in") {
  Matrix x = noise(5, 3);
  const Dataset converted = regression(Eigen::MatrixXd(x.cast<double>()), noise(5, 2));
  std::vector<float> held;
  append(held, converted.inputs().view().floats);
  CHECK(same_bits(held, values(x)));

  const float* memory = x.data();
  const Dataset moved = regression(std::move(x), noise(5, 2));
  CHECK(moved.subset({4, 4}).inputs().view().floats.data == memory);
}

TEST_CASE("NaN or infinity is refused with its row and column") {
  const float bad = GENERATE(NAN, INFINITY, -INFINITY);
  const Index column = GENERATE(0, 17, 36);
  Matrix x = noise(9, 37);
  x(6, column) = bad;
  const std::string place = message("row 6, column ", column, " of the ");
  CHECK_THROWS_WITH(regression(x, noise(9, 1)), says(place + "input is " + message(bad)));
  CHECK_THROWS_WITH(regression(noise(9, 1), x), says(place + "targets"));
  CHECK_THROWS_WITH(classification(x, Eigen::VectorXi::LinSpaced(9, 0, 8)), says(place + "input"));
}

TEST_CASE("Data that cannot be learned from is refused") {
  const Eigen::Vector3i y(0, 1, 0);
  CHECK_THROWS_WITH(classification(noise(3, 2), Eigen::Vector3i(7, 7, 7)),
                    says("every label is 7; expected at least two classes"));
  CHECK_THROWS_WITH(classification(Matrix(0, 2), {}), says("the number of rows is 0"));
  CHECK_THROWS_WITH(classification(Matrix(3, 0), y), says("the number of columns is 0"));
  CHECK_THROWS_WITH(classification(noise(4, 2), y), says("4 rows and 3 targets"));
  CHECK_THROWS_WITH(regression(noise(3, 2), Matrix(3, 0)), says("target columns is 0"));
  CHECK_THROWS_WITH(classification(Pixels{ByteMatrix::Zero(3, 2), 0}, y), says("scale is 0"));

  const Dataset data = classification(noise(3, 2), y);
  CHECK_THROWS_WITH(data.subset({-1}), says("a row is -1; expected 0 to 2"));
  CHECK_THROWS_WITH(data.weighted(Eigen::Vector2f(1, 1)), says("2 weights; expected 3"));
  CHECK_THROWS_WITH(data.weighted(Eigen::Vector3f(1, -1, 1)), says("weight of row 1 is -1"));
  CHECK_THROWS_WITH(data.weighted(Eigen::Vector3f(1, 1, NAN)), says("weight of row 2 is nan"));
  CHECK_THROWS_WITH(split(data, 1, 0), says("the fraction held out is 1"));
}

TEST_CASE("A split takes its share of each class, at random, and loses no row") {
  const Dataset data = sorted({500, 90, 10});
  const Split parts = split(data, 0.1, 1);
  CHECK(counts(parts.held_out) == Counts{50, 9, 1});
  std::vector<int> all = parts.kept.rows();
  all.insert(all.end(), parts.held_out.rows().begin(), parts.held_out.rows().end());
  CHECK(std::ranges::is_permutation(all, data.rows()));
  CHECK(parts.held_out.rows() == split(data, 0.1, 1).held_out.rows());
  CHECK_FALSE(std::ranges::is_permutation(parts.kept.rows(), split(data, 0.1, 2).kept.rows()));
  CHECK(split(data, 0, 1).held_out.size() == 0);
  CHECK(split(regression(noise(50, 1), noise(50, 1)), 0.3, 1).held_out.size() == 15);
}

TEST_CASE("A split leaves every class a training row") {
  CHECK(counts(split(sorted({1, 100, 2, 1}), 0.9, 1).kept) == Counts{1, 10, 1, 1});
}

TEST_CASE("A split of many small classes still holds out its fraction") {
  CHECK(split(sorted(Counts(100, 4)), 0.1, 1).held_out.size() == 40);
}

TEST_CASE("Oversampling evens the classes, with its own rows only") {
  const Dataset training = split(sorted({100, 14, 2}), 0.5, 1).kept;
  const Dataset even = oversample(training, 1);
  CHECK(counts(even) == Counts{50, 50, 50});
  CHECK(std::set(even.rows().begin(), even.rows().end()) ==
        std::set(training.rows().begin(), training.rows().end()));
  CHECK(counts(oversample(sorted({2, 1, 1}).subset({0, 1, 3}), 1)) == Counts{2, 0, 2});
}
