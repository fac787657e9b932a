#pragma once

// What a network gets of each column, and the layers that work that out from a sample.

#include <algorithm>
#include <cmath>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "troupe/cpu/device.hpp"
#include "troupe/operations/by_column.hpp"
#include "troupe/operations/rows.hpp"
#include "troupe/table/encoding.hpp"

namespace troupe {

/// A part of a date that comes round, cut into equal steps.
struct Cycle {
  const char* name;
  Measure phase;
  int steps;
  /// Whether a step is taken all at once, at its start.
  bool sharp;
};

inline constexpr Cycle hour_cycle{"hour", {0, 1, true}, 24, false};
/// The first Monday of 1970 is day 4.
inline constexpr Cycle weekday_cycle{"weekday", {4, 7, true}, 7, true};
inline constexpr Cycle season_cycle{"season", {0, 365.2425, true}, 12, false};

/// A column's inputs. Those of a number x, or of a date in days, are in this order:
///
///   - if `scale` is not 0, z / sqrt(1 + (z / limit)^2) with z = (x - centre) / scale;
///   - for each of `below` and then of `above`, a ramp from 0 at the edge before it to 1 at that
///     edge. Both lists lead away from `centre`, so most ramps are 0 and their weights are skipped;
///     Beyond `low` or `high` the ramps of that side grow on together, to three times their height,
///     so that a trend goes on as it came from the centre;
///   - for each of `cycles`, a ramp for each step, leading away from its middle;
///   - if `marks_gaps`, 1 for a missing x, which otherwise counts as `centre`.
///
/// A word gives 1 at its place in `keys`. If `binary` it gives the bits of its code, lowest first,
/// and only the words at the places `common` have such a 1.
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
  bool exact = false;
  /// The range of the training rows. Without one, no ramp grows on.
  double low = 0;
  double high = 0;
  std::vector<Cycle> cycles{};
  bool is_flag = false;
  std::vector<Index> common{};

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
    ColumnEncoding encoding{column.name,       column.type, {},           column.centre,
                            column.marks_gaps, column.keys, column.exact, column.is_flag};
    column.type == ColumnType::category ? add_word(column) : add_number(column, encoding);
    sample_ += encoding.width();
    return encoding;
  }

  Operations operations() const {
    Operations all;
    bent_.add_to<Bend>(all, sample_);
    if (clamps_) clamped_.add_to<Ramp>(all, bent_.size());
    return all;
  }

 private:
  static constexpr float any = Clamp::any;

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

    template <class Formula>
    void add_to(Operations& all, Index width) const {
      expect(size() >= 1 && size() <= 1 << 24, "table", "the number of inputs", size(),
             "1 to 2^24");
      bool in_place = size() == width;
      for (Index i = 0; i < size(); ++i) in_place = in_place && columns[i] == static_cast<float>(i);
      if (!in_place) all.push_back(Operation(LookUp{}, {row_tensor(columns)}));
      std::vector<Tensor> tensors;
      tensors.reserve(constants.size());
      for (const std::vector<float>& row : constants) tensors.push_back(row_tensor(row));
      all.push_back(Operation(ByColumn<Formula>{}, std::move(tensors)));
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
    if (raw_ != sample_ + value) raw_place_ = bent_.add(raw_ = sample_ + value, {0, 0, 0, 0, 0, 0});
    return raw_place_;
  }

  void pass(Index value) { clamped_.add(value, {0, 1, -any, any, 0, 0, 0}); }

  /// From 0 to 1. From `edge` on, which like `reach` is in lengths of the ramp, it adds `more`.
  void ramp(Index value, double from, double slope, double edge = 0, double reach = 1,
            double more = 0) {
    const auto held = [](double x) { return static_cast<float>(std::clamp(x, -1e30, 1e30)); };
    clamped_.add(value,
                 {held(from), held(slope), 0, 1, held(edge), held(reach), held(more / reach)});
    clamps_ = true;
  }

  void add_scaled(const ColumnInputs& column, std::vector<Measure>& measures) {
    const Index value = measure_for(column.centre, std::abs(column.scale), measures);
    const double length = column.scale * column.limit;
    const double range = column.high - column.low;
    // It holds from a whole range beyond the training rows.
    const auto bound = [&](double x, double usual) {
      return static_cast<float>(range > 0 ? std::clamp((x - column.centre) / length, -1e9, 1e9)
                                          : usual);
    };
    pass(bent_.add(
        sample_ + value,
        {measures[value](column.centre), static_cast<float>(measures[value].unit / length),
         bound(column.low - range, -1e9), bound(column.high + range, 1e9),
         static_cast<float>(column.limit), 0}));
  }

  void add_ramps(const ColumnInputs& column, const std::vector<double>& edges, double last,
                 std::vector<Measure>& measures) {
    for (double from = column.centre; const double to : edges) {
      const double length = to - from;
      const Index value = measure_for(from, std::abs(length), measures);
      const Measure of = measures[value];
      if (column.low < column.high) {
        ramp(raw(value), of(from), of.unit / length, (last - from) / length,
             2 * (last - column.centre) / length, 2);
      } else {
        ramp(raw(value), of(from), of.unit / length);
      }
      from = to;
    }
  }

  void add_cycle(const Cycle& cycle, std::vector<Measure>& measures) {
    const Index value = raw(std::ssize(measures));
    measures.push_back(cycle.phase);
    const double step = 1.0 / cycle.steps;
    const double length = cycle.sharp ? 0x1p-20 : step;
    for (int k = 1; k <= cycle.steps - (cycle.sharp ? 1 : 0); ++k) {
      // It ends where its step does, less what a float may be off by.
      const double end = k * step - (cycle.sharp ? length / 4 : 0);
      2 * k > cycle.steps ? ramp(value, end - length, 1 / length) : ramp(value, end, -1 / length);
    }
  }

  void add_number(const ColumnInputs& column, ColumnEncoding& encoding) {
    std::vector<Measure>& measures = encoding.measures;
    if (column.scale != 0) add_scaled(column, measures);
    add_ramps(column, column.below, column.low, measures);
    add_ramps(column, column.above, column.high, measures);
    for (const Cycle& cycle : column.cycles) add_cycle(cycle, measures);
    if (column.marks_gaps) pass(raw(std::ssize(measures)));
  }

  void add_word(const ColumnInputs& column) {
    const Index count = std::ssize(column.keys);
    for (Index bit = 1; column.binary && bit <= count; bit *= 2) {
      pass(bent_.add(sample_, {0, 1 / static_cast<float>(bit), 0, 1e9, 0, 1}));
    }
    const auto mark = [&](Index place) { ramp(raw(0), static_cast<double>(place), 1, 1, 1, -1); };
    std::ranges::for_each(column.common, mark);
    for (Index place = 0; !column.binary && place < count; ++place) mark(place);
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
