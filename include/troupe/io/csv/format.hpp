#pragma once

#include <optional>
#include <string>
#include <vector>

#include "troupe/core/step.hpp"
#include "troupe/table/encoding.hpp"

namespace troupe {

/// How a file is written. What is left empty is worked out from its first rows.
struct TableFormat {
  /// A space stands for any run of spaces and tabs.
  std::optional<char> separator{};
  /// '.' or ','.
  std::optional<char> decimal{};
  std::optional<bool> header{};
  /// Lines to drop from the top before anything else is looked at.
  std::ptrdiff_t skip = 0;
  /// A name that iconv knows. UTF-8 if empty.
  std::string encoding{};
  std::optional<DateOrder> dates{};

  bool operator==(const TableFormat&) const = default;
};

/// Columns are given by name, or by number from 1.
struct ReadOptions {
  TableFormat format{};
  Spelling spelling{};
  std::vector<std::string> ignore{};
  std::vector<std::string> numeric{};
  std::vector<std::string> categorical{};
  /// Names known to be in the header, such as the target's. They help to find it.
  std::vector<std::string> known_names{};
  /// 0 means as many as this process can keep running.
  int threads = 0;
  /// As `Settings` has them. The target's names are known, and for regression a stray word in it is
  /// refused by its line.
  std::string target{};
  std::optional<Task> task{};
  /// A column that is kept even if it is ignored.
  std::string split_by{};
  /// Of the model that the rows are for. Its names and words help to find the separator and header.
  const TableEncoding* trained = nullptr;
  /// Gives columns the types that they had in a checkpoint of format version 1.
  bool version_1 = false;
};

}  // namespace troupe
