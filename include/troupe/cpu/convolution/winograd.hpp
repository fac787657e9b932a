#pragma once

// A 3x3 convolution and its gradient, as a product for each point of transformed squares. Under
// bfloat16 the transformed values are the ones that are rounded.

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "troupe/cpu/convolution/lookahead.hpp"
#include "troupe/cpu/convolution/memory.hpp"
#include "troupe/cpu/convolution/squares.hpp"
#include "troupe/cpu/product/multiply.hpp"

namespace troupe::cpu {

/// Runs a product for each point. `block` is that of the first, and the members of `steps` say how
/// much further on the next one's a, b and c are. Transformed values are seldom zero, so it looks
/// for none.
inline void multiply_points(Block block, std::array<Index, 3> steps, Lookahead& ahead) {
  const Index vectors = divide_up(block.cols, simd::lanes);
  const Index strips = divide_up(vectors, widest_tall_tile);
  const Block first = block;
  for (Index point = 0; point < points; ++point) {
    ahead.step();
    block.a.data = first.a.data + point * steps[0];
    for (Index strip = 1, col = 0; strip <= strips; ++strip, col += block.cols) {
      block.cols = (strip == strips ? vectors : vectors * strip / strips) * simd::lanes - col;
      block.b.data = first.b.data + point * steps[1] + col;
      block.c = first.c + point * steps[2] + col;
      if (first.start) block.start = block.c;
      block_kernel<WriteSum>(Tile::tall, block.cols / simd::lanes)(block, &write_sum);
    }
  }
}

/// Some transformed squares of so many channels or nodes, in scratch memory.
struct SquareRows {
  float* data;
  /// From one point to the next, and from one row to the next.
  Index point, stride;

  /// Takes room from `scratch`. In `Form::pairs`, `width` counts two channels as one.
  SquareRows(Scratch& scratch, Index rows, Index width)
      : point(width), stride(padded(points * width)) {
    data = scratch.take(rows * stride);
  }

  float* operator[](Index row) const { return data + row * stride; }
  Runs runs(Index count) const { return {data, stride, count, points * point}; }
  Factor factor() const { return {data, stride, 1}; }
};

/// What the two directions share.
class WinogradBase {
 public:
  /// With few channels the transforms cost more than they save. With very many, the transformed
  /// filters leave the second-level cache, and skipping the zeros of the input gains more.
  static bool suits(const Window& window, ConstView weights, Precision precision) {
    const Index channels = window.input.channels;
    return window.size == 3 && window.stride == 1 && channels >= 8 &&
           channels * weights.cols <= (precision == Precision::float32 ? 16'384 : 65'536);
  }

  Index units_per_sample() const { return squares_.stripes(); }
  Index units_per_run() const { return std::max<Index>(1, 64 / squares_.across()); }
  Index first_pixel(Index stripe) const { return squares_.first_pixel(stripe); }

 protected:
  WinogradBase(const Convolution& conv, Precision precision)
      : conv_(conv),
        squares_(conv),
        form_(form_for(precision)),
        in_(round_up(squares_.channels(), simd::lanes)),
        out_(round_up(squares_.nodes(), simd::lanes)) {}

  /// For each member, each point's filters or their transpose, as the second factor of a tile.
  ConstView prepare_filters(Team& team, ConvolutionMemory& memory, bool turned) const {
    if (conv_.packed) return conv_.packed;
    const Index members = conv_.weights.members;
    const Index channels = squares_.channels();
    const View all = matrices_in(memory.transformed, members, points * channels, squares_.nodes());
    for (Index m = 0; m < members; ++m) transform_filters(conv_.weights.member(m), all.member(m));
    if (form_ == Form::floats && !turned) return all;

    const Index terms = turned ? all.cols : channels;
    const Index cols = turned ? channels : all.cols;
    const Index rows = values_for(terms, form_);
    const View to = matrices_in(memory.filters, members, points * rows, cols);
    const Index spare = padded(cols) * padded(terms) * Index{sizeof(float)};
    team.split({members * points, all.size() / 4, spare}, [&](Share share) {
      for (Index i = share.begin; i < share.end; ++i) {
        const Factor b = Factor::of(all, i / points).from(i % points * channels, 0);
        copy_as_vectors(turned ? b.transposed() : b, terms, cols, form_,
                        to.row(i / points, i % points * rows),
                        reinterpret_cast<float*>(share.scratch));
      }
    });
    return to;
  }

  /// Calls `body(squares)` with those of some stripes, so many at a time.
  template <Index most, class Body>
  void for_each_batch(Index first, Index count, const Body& body) const {
    Square held[most];
    const Index end = (first + count) * squares_.across();
    for (first *= squares_.across(); first < end; first += most) {
      const auto some = std::span(held).first(std::min(most, end - first));
      squares_.list(first, some);
      body(some);
    }
  }

  /// For each point, `to` = `from` times the filters.
  void multiply(const SquareRows& from, Index count, ConstView filters, const SquareRows& to,
                Lookahead& ahead) const {
    const Index terms = filters.rows / points;
    multiply_points({.a = from.factor(),
                     .b = Factor::of(filters),
                     .c = to.data,
                     .c_stride = to.stride,
                     .rows = count,
                     .terms = terms,
                     .cols = filters.cols,
                     .pairs = form_ == Form::pairs},
                    {from.point, terms * filters.stride, to.point}, ahead);
  }

  Convolution conv_;
  Squares squares_;
  Form form_;
  /// The channels and the nodes, in whole vectors.
  Index in_, out_;
};

/// Works out a convolution's nodes.
class Winograd : public WinogradBase {
 public:
  Winograd(Team& team, Precision precision, ConvolutionMemory& memory, const Convolution& conv)
      : WinogradBase(conv, precision), filters_(prepare_filters(team, memory, false)) {}

  Index scratch_bytes() const {
    return Scratch::measure([&](Scratch& s) { return Room(*this, s); });
  }

  /// Writes whole vectors to a row of `nodes` for each pixel of `count` stripes.
  void operator()(ConstView x, Index member, Index first, Index count, View nodes, Scratch scratch,
                  Lookahead ahead) const {
    const Room room(*this, scratch);
    const Index start = first_pixel(first);
    const bool narrows = form_ != Form::floats;
    for_each_batch<batch>(first, count, [&](std::span<const Square> held) {
      for (Index s = 0; const Square& square : held) {
        float* input = room.inputs[s++];
        squares_.transform_input(x.row(member, square.sample), square,
                                 narrows ? room.staged[0] : input);
        if (narrows) narrow_within(room.staged.runs(1), form_, input, 0);
      }
      multiply(room.inputs, std::ssize(held), filters_.member(member), room.products, ahead);
      for (Index s = 0; const Square& square : held) {
        squares_.transform_output(room.products[s++], square, conv_.bias.row(member, 0), conv_.relu,
                                  nodes.row(0, square.pixel - start));
      }
    });
  }

 private:
  /// Squares that are multiplied together.
  static constexpr Index batch = 32;

  struct Room {
    SquareRows staged, inputs, products;

    Room(const Winograd& of, Scratch& scratch)
        : staged(scratch, 1, of.in_),
          inputs(scratch, batch, values_for(of.in_, of.form_)),
          products(scratch, batch, of.out_) {}
  };

  ConstView filters_;
};

/// Sums the gradient of the transformed filters, and adds to that of the input, in bfloat16.
class WinogradGradient : public WinogradBase {
 public:
  WinogradGradient(Team& team, Precision precision, ConvolutionMemory& memory,
                   const Convolution& conv, bool to_input)
      : WinogradBase(conv, precision),
        turned_(to_input ? prepare_filters(team, memory, true) : ConstView{}) {}

  Index sum_rows() const { return points * squares_.channels(); }
  Index sum_cols() const { return squares_.nodes(); }
  Index scratch_bytes() const {
    return Scratch::measure([&](Scratch& s) { return Room(*this, s); });
  }

  /// Given the gradient of the `nodes` of `count` stripes. `fresh` sums start from zero.
  void operator()(ConstView x, Index member, Index first, Index count, ConstView nodes, View sums,
                  bool fresh, View dx, Scratch scratch, Lookahead ahead) const {
    const Room room(*this, scratch);
    const Index start = first_pixel(first);
    for_each_batch<batch>(first, count, [&](std::span<const Square> held) {
      for (Index s = 0; const Square& square : held) {
        squares_.transform_input(x.row(member, square.sample), square, room.staged_inputs[s % 2]);
        squares_.untransform_output(nodes.row(0, square.pixel - start), square,
                                    room.staged_outputs[s % 2]);
        if (++s % 2 == 0 || s == std::ssize(held)) narrow_staged(room, (s - 1) / 2 * 2, s);
      }
      add_to_sums(room, std::ssize(held), sums, std::exchange(fresh, false), ahead);
      if (dx) add_to_input(room, held, member, dx, ahead);
    });
  }

  static void write(ConstView sums, View weights) { untransform_filters(sums, weights); }

 private:
  static constexpr Index batch = 64;
  static constexpr Index input_batch = 16;

  struct Room {
    SquareRows staged_inputs, staged_outputs;
    /// For the sum over squares, and the outputs again for the sum over nodes.
    SquareRows inputs, outputs, outputs_by_node;
    SquareRows products;

    Room(const WinogradGradient& of, Scratch& scratch)
        : staged_inputs(scratch, 2, of.in_),
          staged_outputs(scratch, 2, of.out_),
          inputs(scratch, values_for(batch, of.form_), of.in_),
          outputs(scratch, values_for(batch, of.form_), of.out_),
          outputs_by_node(of.form_ == Form::pairs ? SquareRows(scratch, batch, of.out_ / 2)
                                                  : outputs),
          products(scratch, input_batch, of.in_) {}
  };

  void narrow_staged(const Room& room, Index first, Index end) const {
    const Index row = values_for(first, form_);
    const Runs outputs = room.staged_outputs.runs(end - first);
    narrow_across(room.staged_inputs.runs(end - first), form_, room.inputs[row],
                  room.inputs.stride);
    narrow_across(outputs, form_, room.outputs[row], room.outputs.stride);
    if (turned_ && form_ == Form::pairs) {
      narrow_within(outputs, form_, room.outputs_by_node[first], room.outputs_by_node.stride);
    }
  }

  void add_to_sums(const Room& room, Index count, View sums, bool fresh, Lookahead& ahead) const {
    multiply_points({.a = room.inputs.factor().transposed(),
                     .b = room.outputs.factor(),
                     .start = fresh ? nullptr : sums.data,
                     .start_stride = sums.stride,
                     .c = sums.data,
                     .c_stride = sums.stride,
                     .rows = squares_.channels(),
                     .terms = values_for(count, form_),
                     .cols = sums.cols,
                     .pairs = form_ == Form::pairs},
                    {in_, out_, squares_.channels() * sums.stride}, ahead);
  }

  void add_to_input(const Room& room, std::span<const Square> held, Index member, View dx,
                    Lookahead& ahead) const {
    SquareRows outputs = room.outputs_by_node;
    for (; !held.empty(); outputs.data = outputs[input_batch]) {
      const Index count = std::min(input_batch, std::ssize(held));
      multiply(outputs, count, turned_.member(member), room.products, ahead);
      for (Index s = 0; s < count; ++s) {
        float* image = dx.row(member, held[s].sample);
        if (held[s].top == 0 && held[s].left == 0) std::fill_n(image, dx.cols, 0.0F);
        squares_.untransform_input(room.products[s], held[s], image);
      }
      held = held.subspan(static_cast<std::size_t>(count));
    }
  }

  ConstView turned_;
};

}  // namespace troupe::cpu
