#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <functional>
#include <new>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "troupe/cpu/team.hpp"
#include "troupe/io/csv/reader.hpp"
#include "troupe/table/column_builder.hpp"

namespace troupe::csv {

using columns::ColumnBuilder;
using columns::Draft;
using columns::Misfit;

/// Reads a table's rows into its columns, on several threads.
///
/// Each thread cuts and parses a piece of the text, on the guess that the line end before it ends a
/// row. A wrong guess leaves a quote open in the piece before. From a piece with that or any other
/// fault the table's own reader goes on alone for a while, and names the fault if it is real.
class RowGatherer {
 public:
  RowGatherer(TableReader& reader, std::vector<ColumnBuilder>& columns, int threads)
      : reader_(reader), columns_(columns), team_(threads) {
    pieces_.reserve(most_pieces);
  }

  /// Returns the number of rows. Throws for the first cell that is not of its column's type.
  Index read_all() {
    while (read_alone()) {
      while (read_together()) continue;
    }
    for_each_column(rows_, [](ColumnBuilder& column, Index) { return column.review(true); });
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

  /// Appends the pieces' drafts.
  void take(std::span<Piece> pieces) {
    const Index before = rows_;
    for (const Piece& piece : pieces) {
      for (const Index line : piece.lines) {
        const Index skipped = piece.lines_above + line - rows_++;
        if (skips_.empty() || skips_.back().second != skipped)
          skips_.emplace_back(rows_ - 1, skipped);
      }
    }
    if (rows_ > largest_size) fail(reader_.name(), "has over 2^30 rows");
    for_each_column(rows_ - before, [&](ColumnBuilder& column, Index c) {
      for (Piece& piece : pieces) {
        if (auto cell = column.take(piece.drafts[c])) return cell;
      }
      return column.review(false);
    });
  }

  /// Each thread takes some of the columns. Throws for the first misfit that `work` returns.
  void for_each_column(Index rows,
                       const std::function<std::optional<Misfit>(ColumnBuilder&, Index)>& work) {
    if (rows == 0) return;
    std::vector<std::optional<Misfit>> misfits(columns_.size());
    std::atomic<bool> out_of_memory = false;
    team_.split({std::ssize(columns_), 4 * rows * std::ssize(columns_)}, [&](cpu::Share share) {
      try {
        for (Index c = share.begin; c < share.end; ++c) misfits[c] = work(columns_[c], c);
      } catch (const std::bad_alloc&) {
        out_of_memory = true;
      }
    });
    if (out_of_memory) throw std::bad_alloc();
    const auto first =
        std::ranges::min_element(misfits, {}, [&](const auto& of) { return of ? of->row : rows_; });
    const std::optional<Misfit>& cell = *first;
    if (!cell) return;
    const auto skip = std::ranges::upper_bound(skips_, cell->row, {}, &Skip::first) - 1;
    const bool names_option = cell->why.find('`') != std::string::npos;
    reader_.refuse_cell(cell->row + skip->second, first - misfits.begin(), cell->text,
                        cell->why + (names_option ? ""
                                                  : ". Correct it, name it with `missing`, or give "
                                                    "the column to `categorical` or `ignore`"));
  }

  /// From this row on, a row's line is so much more than its number.
  using Skip = std::pair<Index, Index>;

  TableReader& reader_;
  std::vector<ColumnBuilder>& columns_;
  cpu::Team team_;
  std::vector<Piece> pieces_;
  std::vector<Skip> skips_;
  Index rows_ = 0;
};

}  // namespace troupe::csv
