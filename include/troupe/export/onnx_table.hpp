#pragma once

// A table's encoding as ONNX nodes: see `NumberEncoding` and `CategoryEncoding`.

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
    for (const Input& input : categories) add_category(input);
  }

  std::string samples() const { return graph_.pick_columns(graph_.concat(blocks_, 1), order_); }

 private:
  struct Input {
    std::string name;
    const ColumnEncoding* column;
    /// The next of the network's inputs that it fills.
    Index next;
  };

  /// Notes that the next value of the blocks is a column's next.
  void assign(Input& input) { order_[input.next++] = assigned_++; }

  void add_block(const std::string& values) {
    blocks_.push_back(graph_("Cast", {values}, {{"to", static_cast<int>(OnnxType::float32)}}));
  }

  std::string clip(const std::string& x, double least, double most) {
    return graph_("Clip", {x, graph_.scalar(least), graph_.scalar(most)});
  }

  std::string measure(const std::string& x, const std::vector<double>& origins,
                      const std::vector<double>& units) {
    return graph_("Div", {graph_("Sub", {x, graph_.list(origins)}), graph_.list(units)});
  }

  void add_numbers() {
    Texts columns;
    std::vector<double> centres;
    const std::string axis = graph_.list({1});
    for (const Input& input : numbers_) {
      columns.push_back(graph_("Unsqueeze", {input.name, axis}));
      centres.push_back(input.column->number.centre);
    }
    const std::string x = graph_.concat(columns, 1);
    const std::string infinity = graph_.scalar(std::numeric_limits<double>::infinity());
    std::string gaps = graph_("Not", {graph_("Less", {graph_("Abs", {x}), infinity})});
    for (const double marker : missing_numbers(spelling_)) {
      gaps = graph_("Or", {gaps, graph_("Equal", {x, graph_.scalar(marker)})});
    }
    const std::string filled = graph_("Where", {gaps, graph_.list(centres), x});
    add_scaled(filled);
    add_ramps(filled);
    add_marks(gaps);
  }

  void add_scaled(const std::string& x) {
    Integers sources;
    std::vector<double> centres, units, limits;
    for (Index i = 0; i < std::ssize(numbers_); ++i) {
      const NumberEncoding& number = numbers_[i].column->number;
      if (number.scale == 0) continue;
      assign(numbers_[i]);
      sources.push_back(i);
      centres.push_back(number.centre);
      units.push_back(number.scale * number.limit);
      limits.push_back(number.limit);
    }
    if (sources.empty()) return;
    const std::string z = clip(measure(graph_.pick_columns(x, sources), centres, units), -1e9, 1e9);
    const std::string square = graph_("Mul", {z, z});
    const std::string root = graph_("Sqrt", {graph_("Add", {square, graph_.scalar(1.0)})});
    add_block(graph_("Div", {graph_("Mul", {z, graph_.list(limits)}), root}));
  }

  void add_ramps(const std::string& x) {
    Integers sources;
    std::vector<double> starts, lengths;
    for (Index i = 0; i < std::ssize(numbers_); ++i) {
      for (const Ramp ramp : ramps(numbers_[i].column->number)) {
        assign(numbers_[i]);
        sources.push_back(i);
        starts.push_back(ramp.from);
        lengths.push_back(ramp.to - ramp.from);
      }
    }
    if (sources.empty()) return;
    add_block(clip(measure(graph_.pick_columns(x, sources), starts, lengths), 0, 1));
  }

  void add_marks(const std::string& gaps) {
    Integers sources;
    for (Index i = 0; i < std::ssize(numbers_); ++i) {
      if (!numbers_[i].column->number.marks_gaps) continue;
      assign(numbers_[i]);
      sources.push_back(i);
    }
    if (!sources.empty()) add_block(graph_.pick_columns(gaps, sources));
  }

  void add_category(Input input) {
    const CategoryEncoding& category = input.column->category;
    const Index width = category.width();
    const std::string code = graph_.reshape(code_of(input.name, category), {-1, 1});
    Integers steps;
    for (Index i = 0; i < width; ++i) {
      steps.push_back(category.binary ? Index{1} << i : i + 1);
      assign(input);
    }
    const std::string result =
        graph_(category.binary ? "Div" : "Equal", {code, graph_.list(steps)});
    add_block(category.binary ? graph_("Mod", {result, graph_.list({2})}) : result);
  }

  /// Each word's place in `keys` plus 1, or 0 for an unknown one.
  std::string code_of(std::string text, const CategoryEncoding& category) {
    // ONNX cannot trim text, so the commonest padding is listed too.
    std::map<std::string, Index> places;
    for (const auto& [word, place] : spellings(category, spelling_)) {
      places.insert({{word, place}, {' ' + word, place}, {word + ' ', place}});
    }
    Texts words;
    Integers codes;
    for (const auto& [word, place] : places) words.push_back(word), codes.push_back(place + 1);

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
  /// For each of the network's inputs, its place among the blocks' values.
  Integers order_;
  Index assigned_ = 0;
};

}  // namespace troupe::exporting
