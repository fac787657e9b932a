#pragma once

#include "troupe/core/view.hpp"

namespace troupe::cuda {

/// Which factor of a product is used transposed.
enum class Turned { neither, a, b };

/// out = a * b for each member, plus `bias` unless it is empty, then a ReLU if `relu`.
struct Product {
  Turned turned = Turned::neither;
  ConstView a{};
  ConstView b{};
  View out{};
  ConstView bias{};
  bool relu = false;

  TROUPE_FORMULA Index terms() const { return turned == Turned::a ? a.rows : a.cols; }

  double multiply_adds() const {
    return static_cast<double>(out.size()) * static_cast<double>(terms());
  }

  /// As one wide product, if the members share `a` and lie side by side.
  Product stacked() const {
    const bool wide = turned != Turned::b && a.members == 1 && b.members == out.members &&
                      b.side_by_side() && out.side_by_side() && (!bias || bias.side_by_side());
    return wide ? Product{turned, a, b.joined(), out.joined(), bias.joined(), relu} : *this;
  }
};

}  // namespace troupe::cuda
