#pragma once

// Rows to run a model on, from any source, a block at a time.

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "commands.hpp"
#include "device.hpp"
#include "troupe/compare/problem.hpp"
#include "troupe/io/array_data.hpp"
#include "troupe/report/outputs.hpp"

namespace troupe::cli {

struct Truth {
  TargetArray targets;
  /// The text of those of a table's labels that the model does not know.
  std::map<int, std::string> unseen_names{};
};

/// Calls its argument on each block in order, and returns the targets if it has any. Call it once.
using Rows = std::function<Truth(const std::function<void(SampleView)>&)>;

enum class Labels { ignored, needed };

/// Opens DATA, a table, an array or a folder's test files, and checks it against the model.
Rows open_rows(const Model& model, const Options& options, Labels labels);

/// Checks a table's columns at once. The model needs no operations yet.
Rows open_table(const ModelParts& model, const std::string& path, const TableFormat& format,
                Labels labels);

/// Checks arrays against a model of this shape. Their targets may be empty.
Rows rows_of(LabelledArrays arrays, Shape input, Task task, Index outputs);

/// Rows of a data set, with their targets.
Rows rows_of(const Dataset& data);

/// Calls `rows(visit)`. If a prediction overflows, the error counts rows from the first block.
Truth for_each_block(const Rows& rows, const std::function<void(SampleView)>& visit);

/// How many rows of `width` values make a block.
inline Index block_rows(Index width) { return divide_up(1 << 20, std::max<Index>(width, 1)); }

/// `unseen` counts the rows of each label that training lacked. A table's have `names`.
void warn_of_unseen(const std::map<int, Index>& unseen, const std::map<int, std::string>& names);

/// Holds the test rows in memory, to score many models.
Problem problem_of(const Dataset& training, const Rows& test);

/// A model's results on all the rows.
struct Results : report::Outputs {
  Truth truth;
};

/// Whether to keep the members' outputs, and with them the images that a page shows.
enum class Members { skipped, included, with_pictures };

Results run_on(const Rows& rows, const Model& model, const Device& device, Members members);

}  // namespace troupe::cli
