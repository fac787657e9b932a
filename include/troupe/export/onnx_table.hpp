#pragma once

// A table's encoding as ONNX nodes: see `ColumnEncoding`.

#include <limits>
#include <map>
#include <string>
#include <vector>

#include "troupe/export/onnx_graph.hpp"

namespace troupe::exporting {

/// Adds an input for each column, and the nodes that make samples of them. Each kind of value is
/// computed for all columns at once, and a last node puts the values in order.
class OnnxTable {
 public:
  OnnxTable(OnnxGraph& graph, const TableEncoding& table)
      : graph_(graph), spelling_(table.spelling), order_(static_cast<std::size_t>(table.width())) {
    std::vector<Input> categories;
    for (const auto [column, first] : placed_columns(table)) {
      const bool words = column->type == ColumnType::category;
      const std::string name = graph.input(column->name.empty() ? "column" : column->name,
                                           words ? OnnxType::text : OnnxType::float64, {});
      if (column->width() > 0) (words ? categories : numbers_).push_back({name, column, first});
    }
    if (!numbers_.empty()) add_numbers();
    for (Input& input : categories) {
      assign(input);
      add_block(graph_.reshape(code_of(input.name, *input.column), {-1, 1}));
    }
  }

  std::string samples() const { return graph_.pick_columns(graph_.concat(blocks_, 1), order_); }

 private:
  struct Input {
    std::string name;
    const ColumnEncoding* column;
    /// The next of the sample's values that it fills.
    Index next;
  };

  /// Notes that the next value of the blocks is a column's next.
  void assign(Input& input) { order_[input.next++] = assigned_++; }

  void add_block(const std::string& values) {
    blocks_.push_back(graph_("Cast", {values}, {{"to", static_cast<int>(OnnxType::float32)}}));
  }

  void add_numbers() {
    Texts columns;
    std::vector<double> fills;
    const std::string axis = graph_.list({1});
    for (const Input& input : numbers_) {
      columns.push_back(graph_("Unsqueeze", {input.name, axis}));
      fills.push_back(input.column->fill);
    }
    const std::string x = graph_.concat(columns, 1);
    const std::string infinity = graph_.scalar(std::numeric_limits<double>::infinity());
    std::string gaps = graph_("Not", {graph_("Less", {graph_("Abs", {x}), infinity})});
    for (const double marker : missing_numbers(spelling_)) {
      gaps = graph_("Or", {gaps, graph_("Equal", {x, graph_.scalar(marker)})});
    }
    add_measures(graph_("Where", {gaps, graph_.list(fills), x}));
    add_marks(gaps);
  }

  void add_measures(const std::string& x) {
    Integers sources;
    std::vector<double> origins, units;
    for (Index i = 0; i < std::ssize(numbers_); ++i) {
      for (const auto [origin, unit] : numbers_[i].column->measures) {
        assign(numbers_[i]);
        sources.push_back(i);
        origins.push_back(origin);
        units.push_back(unit);
      }
    }
    if (sources.empty()) return;
    const std::string moved =
        graph_("Sub", {graph_.pick_columns(x, sources), graph_.list(origins)});
    add_block(
        graph_("Clip", {graph_("Div", {moved, graph_.list(units)}),
                        graph_.scalar(-Measure::farthest), graph_.scalar(Measure::farthest)}));
  }

  void add_marks(const std::string& gaps) {
    Integers sources;
    for (Index i = 0; i < std::ssize(numbers_); ++i) {
      if (!numbers_[i].column->marks_gaps) continue;
      assign(numbers_[i]);
      sources.push_back(i);
    }
    if (!sources.empty()) add_block(graph_.pick_columns(gaps, sources));
  }

  std::string code_of(std::string text, const ColumnEncoding& column) {
    // ONNX cannot trim text, so the commonest padding is listed too.
    std::map<std::string, Index> known;
    for (const auto& [word, code] : spellings(column, spelling_)) {
      known.insert({{word, code}, {' ' + word, code}, {word + ' ', code}});
    }
    Texts words;
    Integers codes;
    for (const auto& [word, code] : known) words.push_back(word), codes.push_back(code);

    if (!spelling_.exact) {
      // The C locale is always installed, and changes the same letters as we do.
      text = graph_("StringNormalizer", {text}, {{"case_change_action", "LOWER"}, {"locale", "C"}});
    }
    return graph_("LabelEncoder", {text},
                  {{"keys_strings", words}, {"values_int64s", codes}, {"default_int64", 0}});
  }

  OnnxGraph& graph_;
  const Spelling& spelling_;
  std::vector<Input> numbers_;
  Texts blocks_;
  /// For each of the sample's values, its place among the blocks' values.
  Integers order_;
  Index assigned_ = 0;
};

}  // namespace troupe::exporting
