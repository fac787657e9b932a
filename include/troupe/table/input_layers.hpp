#pragma once

// What a network gets of each column, and the layers that work that out from a sample.

#include <algorithm>
#include <cmath>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "troupe/cpu/device.hpp"
#include "troupe/operations/elementwise.hpp"
#include "troupe/operations/rows.hpp"
#include "troupe/table/encoding.hpp"

namespace troupe {

/// A column's inputs. Those of a number x, or of a date in days, are in this order:
///
///   - if `scale` is not 0, z / sqrt(1 + (z / limit)^2) with z = (x - centre) / scale;
///   - for each of `below` and then of `above`, a ramp from 0 at the edge before it to 1 at that
///     edge. Both lists lead away from `centre`, so most ramps are 0 and their weights are skipped;
///   - if `marks_gaps`, 1 for a missing x, which otherwise counts as `centre`.
///
/// A word gives 1 at its place in `keys`, or if `binary` the bits of its code, lowest first.
struct ColumnInputs {
  std::string name;
  ColumnType type = ColumnType::number;
  double centre = 0;
  double scale = 0;
  double limit = 1;
  std::vector<double> below{};
  std::vector<double> above{};
  bool marks_gaps = false;
  std::vector<std::string> keys{};
  bool binary = false;

  /// For putting columns in an order.
  auto content() const {
    return std::tie(centre, scale, limit, below, above, marks_gaps, keys, binary);
  }
};

/// Lays out columns' samples and inputs. There are two steps, each a look-up and a formula. The
/// first has few values, and does what is costly. The second has many, and only clamps.
class InputLayers {
 public:
  /// Adds a column's inputs, and returns the encoding that they need.
  ColumnEncoding add(const ColumnInputs& column) {
    ColumnEncoding encoding{column.name,   column.type,       {},
                            column.centre, column.marks_gaps, column.keys};
    column.type == ColumnType::category ? add_word(column) : add_number(column, encoding);
    sample_ += encoding.width();
    return encoding;
  }

  Operations operations() const {
    Operations all;
    bent_.add_to<5>(all, sample_, [](auto x, auto from, auto slope, auto limit, auto is_bit) {
      const auto z = min(max((x - from) * slope, -1e9), 1e9);
      const auto bit = floor(z) - 2 * floor(z * 0.5);
      return select(limit, limit * z / sqrt(1 + z * z), select(is_bit, bit, x));
    });
    if (!clamps_) return all;
    clamped_.add_to<6>(all, bent_.size(),
                       [](auto x, auto from, auto slope, auto low, auto high, auto end) {
                         const auto t = (x - from) * slope;
                         return select(t > end, 0, min(max(t, low), high));
                       });
    return all;
  }

 private:
  static constexpr float any = 3e38F;

  /// For each value of a step, the column that it looks up and the constants of its formula.
  struct Step {
    std::vector<float> columns;
    std::vector<std::vector<float>> constants;

    Index size() const { return std::ssize(columns); }

    Index add(Index column, const std::vector<float>& own) {
      constants.resize(own.size());
      for (std::size_t i = 0; i < own.size(); ++i) constants[i].push_back(own[i]);
      columns.push_back(static_cast<float>(column));
      return size() - 1;
    }

    template <int terms>
    void add_to(Operations& all, Index width, const auto& formula) const {
      expect(size() >= 1 && size() <= 1 << 24, "table", "the number of inputs", size(),
             "1 to 2^24");
      bool in_place = size() == width;
      for (Index i = 0; i < size(); ++i) in_place = in_place && columns[i] == static_cast<float>(i);
      if (!in_place) all.push_back(Operation(LookUp{}, {row_tensor(columns)}));
      std::vector<Tensor> tensors;
      tensors.reserve(constants.size());
      for (const std::vector<float>& row : constants) tensors.push_back(row_tensor(row));
      all.push_back(elementwise<terms>(formula, std::move(tensors)));
    }
  };

  /// The place of a measure that keeps a `length` at `from` sharp to 1 part in 2^16.
  static Index measure_for(double from, double length, std::vector<Measure>& measures) {
    const auto suits = [&](Measure of) {
      return std::abs(from - of.origin) <= 256 * length && length > 1e-12 * of.unit &&
             length < 1e12 * of.unit;
    };
    const Index found = std::ranges::find_if(measures, suits) - measures.begin();
    if (found == std::ssize(measures))
      measures.push_back(suits({}) ? Measure{} : Measure{from, length});
    return found;
  }

  /// One of the column's values in the sample, taken through the first step as it is.
  Index raw(Index value) {
    if (raw_ != sample_ + value) raw_place_ = bent_.add(raw_ = sample_ + value, {0, 0, 0, 0});
    return raw_place_;
  }

  void pass(Index value) { clamped_.add(value, {0, 1, -any, any, any}); }

  /// From 0 to 1, and beyond `end` 0 again.
  void ramp(Index value, float from, double slope, float end = any) {
    clamped_.add(value, {from, static_cast<float>(slope), 0, 1, end});
    clamps_ = true;
  }

  void add_number(const ColumnInputs& column, ColumnEncoding& encoding) {
    std::vector<Measure>& measures = encoding.measures;
    if (column.scale != 0) {
      const Index value = measure_for(column.centre, std::abs(column.scale), measures);
      const auto slope = static_cast<float>(measures[value].unit / column.scale / column.limit);
      pass(bent_.add(sample_ + value,
                     {measures[value](column.centre), slope, static_cast<float>(column.limit), 0}));
    }
    for (const auto* edges : {&column.below, &column.above}) {
      for (double from = column.centre; const double to : *edges) {
        const Index value = measure_for(from, std::abs(to - from), measures);
        ramp(raw(value), measures[value](from), measures[value].unit / (to - from));
        from = to;
      }
    }
    if (column.marks_gaps) pass(raw(std::ssize(measures)));
  }

  void add_word(const ColumnInputs& column) {
    const Index count = std::ssize(column.keys);
    for (Index bit = 1; column.binary && bit <= count; bit *= 2) {
      pass(bent_.add(sample_, {0, 1 / static_cast<float>(bit), 0, 1}));
    }
    for (Index before = 0; !column.binary && before < count; ++before) {
      ramp(raw(0), static_cast<float>(before), 1, 1.5F);
    }
  }

  Step bent_, clamped_;
  bool clamps_ = false;
  /// The width of the sample so far.
  Index sample_ = 0;
  /// The latest value that `raw` gave, in the sample and in the first step.
  Index raw_ = -1;
  Index raw_place_ = 0;
};

/// Gives the encoding these columns, and returns their input layers.
inline Operations lay_out(const std::vector<ColumnInputs>& columns, TableEncoding& encoding) {
  InputLayers layers;
  for (const ColumnInputs& column : columns) encoding.columns.push_back(layers.add(column));
  return layers.operations();
}

}  // namespace troupe
