#pragma once

#include "troupe/core/view.hpp"

namespace troupe {

/// A matrix of weights for each member, as a device's products take it.
///
/// Threads share a wide matrix by columns. Were it stored by rows, each core's prefetcher would run
/// on into its neighbour's columns and take them from that core's cache. So a device may have the
/// members' columns, side by side, cut into panels that each lie in one piece.
template <class T>
struct BasicPanels {
  /// The sizes, and if `panel_cols` is 0, the values.
  BasicView<T> whole{};
  Index panel_cols = 0;

  BasicPanels() = default;

  template <class U>
  BasicPanels(BasicView<U> view, Index cols = 0)  // NOLINT(google-explicit-constructor)
      : whole(view), panel_cols(cols) {}

  template <class U>
  BasicPanels(BasicPanels<U> other)  // NOLINT(google-explicit-constructor)
      : whole(other.whole), panel_cols(other.panel_cols) {}

  /// The plain matrix that starts at a column of a member, and runs to the end of its panel.
  BasicView<T> from(Index member, Index col) const {
    if (panel_cols == 0) return whole.member(member).middle_cols(col, whole.cols - col);
    const Index joined = member * whole.cols + col;
    const Index inside = joined % panel_cols;
    const Index cols =
        whole.cols - col < panel_cols - inside ? whole.cols - col : panel_cols - inside;
    return BasicView<T>::matrix(whole.data + (joined - inside) * whole.rows + inside, whole.rows,
                                cols, panel_cols);
  }

  /// Members that lie side by side, as one wide matrix.
  BasicPanels joined() const { return {whole.joined(), panel_cols}; }

  /// Calls `body(member, first column, piece)` for the plain matrices that make it up.
  template <class Body>
  void for_each_piece(const Body& body) const {
    for (Index member = 0; member < whole.members; ++member) {
      for (Index col = 0; col < whole.cols; col += from(member, col).cols) {
        body(member, col, from(member, col));
      }
    }
  }
};

using Panels = BasicPanels<float>;
using ConstPanels = BasicPanels<const float>;

}  // namespace troupe
