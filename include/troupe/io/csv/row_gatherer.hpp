#pragma once

#include <algorithm>
#include <exception>
#include <limits>
#include <new>
#include <span>
#include <string_view>
#include <vector>

#include "troupe/cpu/team.hpp"
#include "troupe/io/csv/reader.hpp"
#include "troupe/table/column_builder.hpp"

namespace troupe::csv {

using columns::ColumnBuilder;
using columns::Draft;

/// Reads a table's rows into its columns, on several threads.
///
/// Each thread cuts and parses a piece of the text, on the guess that the line end before it ends a
/// row. A wrong guess leaves a quote open in the piece before. From a piece with that or any other
/// fault the table's own reader goes on alone for a while, and names the fault if it is real.
class RowGatherer {
 public:
  RowGatherer(TableReader& reader, std::vector<ColumnBuilder>& columns, int threads)
      : reader_(reader), columns_(columns), team_(threads), refused_(columns.size()) {
    pieces_.reserve(most_pieces);
  }

  /// Returns the number of rows. Throws for the first cell that is not of its column's type.
  Index read_all() {
    while (read_alone()) {
      while (read_together()) continue;
    }
    return rows_;
  }

 private:
  /// A piece and its drafts stay in a core's cache, and all pieces are shorter than a row may be.
  static constexpr Index piece_bytes = 1 << 18;
  static constexpr Index most_pieces = 32;

  struct alignas(128) Piece {
    TableReader reader;
    std::vector<Draft> drafts;
    std::string_view text{};
    /// Each row's, counted from `lines_above`.
    std::vector<Index> lines{};
    Index lines_above = 0;
    bool sound = false;
  };

  /// A cell that is not of its column's type.
  struct Refused {
    Index line = std::numeric_limits<Index>::max();
    std::string_view text{};
  };

  Piece& empty_piece(Index number) {
    if (number == std::ssize(pieces_)) {
      pieces_.push_back({reader_.part(), std::vector<Draft>(columns_.size())});
    }
    Piece& piece = pieces_[number];
    for (Draft& draft : piece.drafts) draft.values.clear(), draft.unread.clear();
    piece.lines.clear();
    piece.lines_above = 0;
    return piece;
  }

  void note_row(const TableReader& from, Piece& piece) const {
    const std::span<const std::string_view> row = from.row();
    for (std::size_t c = 0; c < row.size(); ++c) columns_[c].note(row[c], piece.drafts[c]);
    piece.lines.push_back(from.line());
  }

  /// Reads about a piece. Returns false at the end.
  bool read_alone() {
    Piece& piece = empty_piece(0);
    Index bytes = 0;
    while (bytes < piece_bytes && reader_.next()) {
      note_row(reader_, piece);
      for (const std::string_view cell : reader_.row()) bytes += std::ssize(cell) + 1;
    }
    take({&piece, 1});
    return bytes >= piece_bytes;
  }

  /// Reads a piece on each thread. Returns false unless there were pieces and all were sound.
  bool read_together() {
    const Index most = std::min<Index>(team_.threads(), most_pieces);
    std::string_view text = reader_.ahead(most * piece_bytes);
    Index count = 0;
    for (; count < most; ++count) {
      const std::size_t size = text.substr(0, piece_bytes).rfind('\n') + 1;
      if (size == 0) break;
      empty_piece(count).text = text.substr(0, size);
      text.remove_prefix(size);
    }
    team_.split({count, cpu::Team::worth_all}, [&](cpu::Share share) {
      for (Index i = share.begin; i < share.end; ++i) pieces_[i].sound = try_to_read(pieces_[i]);
    });
    Index sound = 0;
    for (; sound < count && pieces_[sound].sound; ++sound) {
      pieces_[sound].lines_above = reader_.pass(pieces_[sound].reader);
    }
    take(std::span(pieces_).first(sound));
    return count > 0 && sound == count;
  }

  bool try_to_read(Piece& piece) const try {
    piece.reader.load(piece.text);
    while (piece.reader.next()) note_row(piece.reader, piece);
    return true;
  } catch (const std::exception&) {
    return false;
  }

  /// Appends the pieces' drafts. Each thread takes some of the columns.
  void take(std::span<Piece> pieces) {
    Index rows = 0;
    for (const Piece& piece : pieces) rows += std::ssize(piece.lines);
    if (rows == 0) return;
    if ((rows_ += rows) > largest_size) fail(reader_.name(), "has over 2^30 rows");
    team_.split({std::ssize(columns_), 4 * rows * std::ssize(columns_)}, [&](cpu::Share share) {
      for (Index c = share.begin; c < share.end; ++c) refused_[c] = take_column(c, pieces);
    });
    const Index column = std::ranges::min_element(refused_, {}, &Refused::line) - refused_.begin();
    const auto [line, text] = refused_[column];
    if (line == out_of_memory) throw std::bad_alloc();
    if (line == Refused{}.line) return;
    reader_.refuse_cell(line, column, text,
                        message("expected ", expected_in(columns_[column].type()),
                                ". Correct it, name it with `missing`, or give the column to ",
                                "`categorical` or `ignore`"));
  }

  /// A team's threads must not throw.
  Refused take_column(Index column, std::span<Piece> pieces) try {
    for (Piece& piece : pieces) {
      if (const Draft::Unread* cell = columns_[column].take(piece.drafts[column])) {
        return {piece.lines_above + piece.lines[cell->row], cell->text};
      }
    }
    return {};
  } catch (const std::bad_alloc&) {
    return {.line = out_of_memory};
  }

  static constexpr Index out_of_memory = -1;

  TableReader& reader_;
  std::vector<ColumnBuilder>& columns_;
  cpu::Team team_;
  std::vector<Piece> pieces_;
  std::vector<Refused> refused_;
  Index rows_ = 0;
};

}  // namespace troupe::csv
