#pragma once

// A table's encoding as ONNX nodes: see `ColumnEncoding`.

#include <algorithm>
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
    blocks_.push_back(graph_.cast(values, OnnxType::float32));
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
    std::string gaps = graph_("Not", {graph_("Equal", {x, x})});
    for (const double marker : missing_numbers(spelling_)) {
      gaps = graph_("Or", {gaps, graph_("Equal", {x, graph_.scalar(marker)})});
    }
    const std::string filled = graph_("Where", {gaps, graph_.list(fills), x});
    for (const bool wrapping : {false, true}) add_measures(filled, wrapping);
    add_marks(gaps);
  }

  /// A column's measures that wrap come after its others.
  void add_measures(const std::string& x, bool wrapping) {
    Integers sources;
    std::vector<double> origins, units;
    for (Index i = 0; i < std::ssize(numbers_); ++i) {
      for (const auto [origin, unit, wraps] : numbers_[i].column->measures) {
        if (wraps != wrapping) continue;
        assign(numbers_[i]);
        sources.push_back(i);
        origins.push_back(origin);
        units.push_back(unit);
      }
    }
    if (sources.empty()) return;
    const std::string moved =
        graph_("Sub", {graph_.pick_columns(x, sources), graph_.list(origins)});
    const std::string z =
        graph_("Clip", {graph_("Div", {moved, graph_.list(units)}),
                        graph_.scalar(-Measure::farthest), graph_.scalar(Measure::farthest)});
    if (!wrapping) return add_block(z);
    // Older runtimes round down no doubles.
    const std::string part =
        graph_("Sub", {z, graph_.cast(graph_.cast(z, OnnxType::int64), OnnxType::float64)});
    add_block(graph_(
        "Add", {part, graph_.cast(graph_("Less", {part, graph_.scalar(0.0)}), OnnxType::float64)}));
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

  using Codes = std::map<std::string, Index>;

  /// With each of its first words in lower case, in capitals, or with a capital at its start.
  static std::vector<std::string> in_usual_cases(const std::string& text) {
    const auto upper = [](char c) {
      return cells::is_letter(c) ? static_cast<char>(cells::lower(c) - 'a' + 'A') : c;
    };
    const auto in_word = [](char c) { return cells::is_letter(c) || (c & 0x80) != 0; };
    std::vector<std::string> all{text};
    std::string capitals = text, title = text;
    for (std::size_t i = 0, words = 0; i < text.size(); ++i) {
      capitals[i] = upper(text[i]);
      if (!in_word(text[i]) || (i > 0 && in_word(text[i - 1]))) continue;
      title[i] = capitals[i];
      for (std::size_t k = 0, count = ++words <= 4 ? all.size() : 0; k < count; ++k)
        all.emplace_back(all[k])[i] = title[i];
    }
    all.insert(all.end(), {capitals, title});
    return all;
  }

  std::string look_up(const std::string& text, const Codes& known, std::int64_t otherwise) {
    Texts words;
    Integers codes;
    for (const auto& [word, code] : known) words.push_back(word), codes.push_back(code);
    return graph_(
        "LabelEncoder", {text},
        {{"keys_strings", words}, {"values_int64s", codes}, {"default_int64", otherwise}});
  }

  std::string code_of(const std::string& text, const ColumnEncoding& column) {
    // ONNX cannot trim text, so the commonest padding is listed too.
    Codes known;
    for (const auto& [word, code] : spellings(column, spelling_)) {
      known.insert({{word, code}, {' ' + word, code}, {word + ' ', code}});
    }
    if (!any_case(column, spelling_)) return look_up(text, known, 0);
    // Runtimes differ in what StringNormalizer does to accents and to empty text, so those bypass
    // it.
    Codes apart{{"", column.code("")}};
    for (const auto& [word, code] : known) {
      if (std::ranges::all_of(word, [](char c) { return (c & 0x80) == 0; })) continue;
      for (const std::string& written : in_usual_cases(word)) apart.emplace(written, code);
    }
    const std::string direct = look_up(text, apart, -1);
    const std::string open = graph_("Less", {direct, graph_.scalar<std::int64_t>(0)});
    const std::string filler = graph_.cast(direct, OnnxType::text);
    // The C locale is always installed, and changes the same letters as we do.
    const std::string lowered = graph_("StringNormalizer", {graph_("Where", {open, text, filler})},
                                       {{"case_change_action", "LOWER"}, {"locale", "C"}});
    return graph_("Where", {open, look_up(lowered, known, 0), direct});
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
