#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "troupe/analysis/rows.hpp"
#include "troupe/io/csv/reader.hpp"
#include "troupe/model/parts.hpp"
#include "troupe/table/labels.hpp"
#include "troupe/table/word_index.hpp"

namespace troupe {

/// Reads a table as a model's samples, a block at a time, in constant memory. Columns are matched
/// by name, or by position if either this table or the training table has no header.
class EncodedReader {
 public:
  enum class Targets { ignored, needed };

  struct Block {
    Matrix x;
    /// If needed: for each row its label, or its number in each target column.
    std::vector<double> targets;
    /// Row by row, the cells of the columns that `copy` named.
    std::vector<std::string> copied{};
  };

  /// Of the model it uses the task, the labels, their names and the table alone.
  EncodedReader(ModelParts model, InputFile file, Targets targets = Targets::ignored,
                const TableFormat& format = {})
      : model_(std::move(model)),
        table_(encoding_of(model_)),
        reader_(std::move(file),
                {.format = format,
                 .spelling = table_.spelling,
                 .known_names = table_.has_header ? table_.names : std::vector<std::string>(),
                 .trained = &table_}),
        matcher_(model_.labels, model_.label_names, table_.spelling),
        codes_(table_.columns.size()),
        unseen_(table_.columns.size()) {
    if (reader_.names().empty()) fail(reader_.name(), "has no rows of data");
    const std::vector<std::string> names = matched_names();
    notations_ = reader_.notations();
    notations_.resize(names.size());
    const std::map<std::string, Index> places = places_by_name(names);
    const auto place_of = [&](const std::string& name) {
      auto found = places.find(name);
      if (found == places.end()) found = places.find(other_spelling + cells::fold(name));
      if (found == places.end()) fail(reader_.name(), "has no column ", cells::quote(name));
      return found->second;
    };
    std::map<Index, Notation> trained;
    for (const ColumnEncoding& column : table_.columns) {
      trained[sources_.emplace_back(place_of(column.name))] = table_.notation_of(column.name);
    }
    for (const std::string& name :
         targets == Targets::needed ? table_.targets : std::vector<std::string>()) {
      trained[targets_.emplace_back(place_of(name))] = table_.notation_of(name);
    }
    recall_notations(trained, format);
  }

  /// Has each block carry these columns' cells. Returns their names.
  std::vector<std::string> copy(const std::vector<std::string>& columns) {
    const std::vector<std::string> names = reader_.has_header() ? reader_.names() : matched_names();
    std::vector<std::string> found;
    found.reserve(columns.size());
    for (const std::string& column : columns)
      found.push_back(names[copied_.emplace_back(find_column(names, column))]);
    return found;
  }

  EncodedReader(const EncodedReader&) = delete;
  EncodedReader& operator=(const EncodedReader&) = delete;

  /// The next rows, in order; none at the end. If targets are needed, rows without are skipped.
  Block next() {
    const Index width = table_.width();
    const Index most = block_rows(std::max(width, std::ssize(model_.labels)));
    Block block{Matrix(most, width), {}};
    Index rows = 0;
    for (; rows < most && (waiting_ > 0 || read_row(block.targets)); --waiting_) {
      read_inputs(&block.x(rows++, 0), waiting_ > 1);
      for (const Index column : copied_)
        block.copied.emplace_back(waiting_ > 1 ? "" : reader_.cell(column));
    }
    block.x.conservativeResize(rows, Eigen::NoChange);
    return block;
  }

  /// The text of each label that the model does not know. Each is given a label of its own.
  const std::map<int, std::string>& unseen_labels() const { return matcher_.unseen(); }

  /// What a user should know about the rows read so far.
  std::vector<std::string> notices() const {
    std::vector<std::string> all = reader_.notices();
    const auto add = [&](const auto&... parts) {
      all.push_back(message(reader_.name(), ": ", parts...));
    };
    if (without_target_ > 0) add("rows without a target, skipped: ", without_target_);
    if (empty_at_end_ > 0) add("rows of empty cells at the end, skipped: ", empty_at_end_);
    if (!matcher_.respelled().empty()) add(matcher_.respelled());
    for (std::size_t c = 0; c < unseen_.size(); ++c) {
      if (unseen_[c].rows == 0) continue;
      add("column ", cells::quote(table_.columns[c].name), ": rows with a category that the model ",
          "does not know, such as ", unseen_[c].example, ": ", unseen_[c].rows);
    }
    return all;
  }

 private:
  /// Marks a folded name. No name starts with it, as names are trimmed.
  static constexpr char other_spelling = ' ';

  struct Unseen {
    Index rows = 0;
    std::string example;
  };

  static const TableEncoding& encoding_of(const ModelParts& model) {
    if (!model.table) fail("predict", "this model was not trained on a table");
    return *model.table;
  }

  [[noreturn]] void refuse(Index column, const std::string& why) const {
    reader_.refuse_cell(reader_.line(), column, reader_.cell(column), why);
  }

  /// What these rows leave open is as it was in the training table, unless they come from a
  /// program that writes in another way.
  void recall_notations(const std::map<Index, Notation>& trained, const TableFormat& format) {
    std::vector<Evidence> evidence = reader_.evidence();
    evidence.resize(notations_.size());
    const char separator = reader_.separator();
    bool same_marks = separator == table_.separator || notations_.size() == 1 ||
                      (table_.separator == ',' && separator != ';');
    bool same_order = true;
    for (const auto& [place, was] : trained) {
      const Notation shown = evidence[place].applied_to(was);
      same_marks = same_marks && (!was.sure || shown.decimal == was.decimal);
      same_order = same_order && (was.order == DateOrder::unknown || shown.order == was.order);
    }
    for (const auto& [place, was] : trained) {
      Notation& now = notations_[place];
      if (same_marks && was.sure && !format.decimal) now.decimal = was.decimal, now.sure = true;
      if (same_order && was.order != DateOrder::unknown && !format.dates) now.order = was.order;
      now.unit = was.unit;
    }
  }

  /// The training table's name for each of this table's columns.
  std::vector<std::string> matched_names() const {
    if (reader_.has_header() && table_.has_header) return reader_.names();
    for (const Index width : {std::ssize(reader_.names()), reader_.written_width()}) {
      if (auto names = csv::names_by_position(width, table_); !names.empty()) return names;
    }
    fail(reader_.name(), "has ", reader_.names().size(), " columns, which without a header in ",
         reader_.has_header() ? "the training table" : "it", " go by position; expected ",
         table_.names.size(), ", or ", table_.names.size() - table_.targets.size(),
         " without the target");
  }

  /// A column that the training table names exactly stands for no other.
  std::map<std::string, Index> places_by_name(const std::vector<std::string>& names) const {
    const std::set<std::string> known(table_.names.begin(), table_.names.end());
    std::map<std::string, Index> places;
    for (Index place = 0; const std::string& name : names) {
      places.emplace(known.contains(name) ? name : other_spelling + cells::fold(name), place++);
    }
    return places;
  }

  /// Rows of empty cells above a row get predictions too, so that output lines up with input.
  bool read_row(std::vector<double>& targets) {
    while (reader_.next()) {
      if (!read_targets(targets)) continue;
      waiting_ = targets_.empty() ? 1 + reader_.empty_rows() : 1;
      return true;
    }
    empty_at_end_ += reader_.empty_rows();
    return false;
  }

  void read_inputs(float* out, bool empty) {
    for (std::size_t c = 0; c < sources_.size(); out += table_.columns[c++].width()) {
      const ColumnEncoding& column = table_.columns[c];
      const std::string_view cell = empty ? "" : reader_.cell(sources_[c]);
      if (column.type == ColumnType::category) {
        read_word(c, cell, out);
      } else if (!encode_cell(column, table_.spelling, cell, notations_[sources_[c]], out)) {
        refuse(sources_[c], notations_[sources_[c]].complaint(cell, column.type));
      }
    }
  }

  void read_word(std::size_t c, std::string_view cell, float* out) {
    const auto code = codes_[c](cell, [&] {
      return code_in(cell, table_.columns[c], table_.spelling, notations_[sources_[c]].decimal);
    });
    *out = static_cast<float>(code.value_or(0));
    if (!code && unseen_[c].rows++ == 0) unseen_[c].example = cells::quote(cell);
  }

  /// Adds the row's, unless one is missing.
  bool read_targets(std::vector<double>& all) {
    const std::size_t before = all.size();
    for (const Index column : targets_) {
      all.push_back(model_.task == Task::classification ? label_in(column) : number_in(column));
      if (!is_gap(all.back())) continue;
      all.resize(before);
      ++without_target_;
      return false;
    }
    return true;
  }

  double number_in(Index column) const {
    const Notation& notation = notations_[column];
    const auto value = notation.quantity(reader_.cell(column), ColumnType::number, table_.spelling);
    if (!value) refuse(column, notation.complaint(reader_.cell(column), ColumnType::number));
    if (std::abs(*value) == cells::extreme) refuse(column, "expected a finite target");
    return *value;
  }

  double label_in(Index column) {
    const std::string_view cell = reader_.cell(column);
    const double label = labels_(cell, [&] {
      const Notation& notation = notations_[column];
      // A label was its number if that had a unit.
      const bool measured = !notation.unit.empty() && notation.number(cell);
      return matcher_(measured ? cells::without_unit(cell) : cell, notation.decimal);
    });
    if (matcher_.unseen().size() > LabelMatcher::most_unseen)
      refuse(column, "expected at most 10000 unknown labels");
    return label;
  }

  ModelParts model_;
  const TableEncoding& table_;
  TableReader reader_;
  std::vector<Notation> notations_;
  std::vector<Index> sources_;
  std::vector<Index> copied_;
  /// Empty unless they are needed.
  std::vector<Index> targets_;
  /// Rows still to be encoded, of which the reader's is the last.
  Index waiting_ = 0;
  Index empty_at_end_ = 0;
  LabelMatcher matcher_;
  std::vector<columns::WordMemo<std::optional<Index>>> codes_;
  columns::WordMemo<double> labels_;
  std::vector<Unseen> unseen_;
  Index without_target_ = 0;
};

}  // namespace troupe
