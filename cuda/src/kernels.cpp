// Which kernel does what a policy asks of the device.

#include "parts.hpp"
#include "troupe/core/formulas.hpp"
#include "troupe/cuda/kwta.hpp"

namespace troupe {
namespace {

using cuda::Access;
using cuda::Product;
using cuda::Turned;

/// Whether a block for each row can do `work` for it in about the time of a launch.
bool light(Index rows, Index work) {
  return work <= 32 * cuda::row_threads && rows * work <= 1 << 22 && rows <= 512;
}

Index row_values(ConstView view) { return view.members * view.cols; }

}  // namespace

void Cuda::Parts::multiply(const Product& given) {
  Product product = given.stacked();
  product.precision = precision;
  const cuda::Accesses accesses{product.a, Access::whole(product.b), Access::whole(product.bias),
                                product.out};
  const View out = product.out;
  if (product.multiply_adds() >= options.cublas_from) {
    queue().ready_for(accesses);
    blas.multiply(product);
    if (product.bias) cuda::add_bias(product.bias, product.relu, out, stream.get());
  } else if (product.turned == Turned::a) {
    queue().add_sum(product);
  } else if (light(out.rows, row_values(out) * product.terms())) {
    queue().add(cuda::MultiplyRow(product), out.rows, accesses);
  } else {
    cuda::launch_tiles({&product, 1}, {}, queue().ready_for(accesses));
  }
}

cudaStream_t Cuda::stream_for(std::span<const ConstView> in, View out) {
  cuda::Accesses accesses(in.begin(), in.end());
  accesses.emplace_back(out);
  return parts().queue().ready_for(accesses);
}

cuda::MaskSource Cuda::mask_source(Stream layer) {
  return {layer, &parts().replay.position()->tick, parts().fixed()->quantiles};
}

void Cuda::update(ParameterRun run, const Update& rule) {
  rule.run(&parts().replay.position()->tick, run, stream());
}

void Cuda::update(const PacedParameter& paced, const Update& rule) {
  rule.paced(&parts().replay.position()->tick, paced, stream());
}

void Cuda::clip(ParameterRun run, float limit) {
  cuda::clip(run, limit, parts().fixed()->squares, stream());
}

void Cuda::affine(ConstView x, ConstPanels weights, ConstView bias, bool relu, View y) {
  parts().multiply({Turned::neither, x, weights.whole, y, bias, relu});
}

void Cuda::bias_gradient(ConstView y, View dy, View gradient) {
  if (y && light(dy.rows, 8 * row_values(dy))) {
    parts().queue().add(cuda::UndoRelu{y, dy}, dy.rows, {y, dy});
  } else if (y) {
    map(RectifyGradient{}, dy, y, dy);
  }
  const auto ones = ConstView::matrix(parts().fixed()->ones, dy.rows, 1, 0);
  parts().queue().add_sum(Product{Turned::a, ones, dy, gradient}.stacked());
}

void Cuda::input_gradient(ConstView dy, ConstPanels weights, View dx) {
  parts().multiply({Turned::b, dy, weights.whole, dx});
}

void Cuda::weight_gradient(ConstView x, ConstView dy, Panels gradient) {
  parts().multiply({Turned::a, x, dy, gradient.whole});
}

void Cuda::kwta(ConstView x, View y, MaskView mask, Index k) {
  if (row_values(x) <= cuda::row_threads && light(x.rows, row_values(x) * x.cols)) {
    return parts().queue().add(cuda::Compete{x, y, mask, cuda::narrow(k)}, x.rows, {x, y, mask});
  }
  cuda::kwta(x, y, mask, k, parts().queue().ready_for({x, y, mask}),
             parts().scratch.reserve(cuda::kwta_scratch_floats(x)));
}

void Cuda::kwta_gradient(ConstMaskView mask, ConstView dy, View dx) {
  if (light(dy.rows, 8 * row_values(dy))) {
    return parts().queue().add(cuda::PassToWinners{mask, dy, dx}, dy.rows, {mask, dy, dx});
  }
  cuda::kwta_gradient(mask, dy, dx, parts().queue().ready_for({mask, dy, dx}));
}

void Cuda::sum_groups(ConstPanels nodes, float scale, View out) {
  cuda::sum_groups(nodes.whole, scale, out, parts().queue().ready_for({nodes.whole, out}));
}

void Cuda::average_groups(Panels nodes, Index group) {
  cuda::average_groups(nodes.whole, group, parts().queue().ready_for({nodes.whole}));
}

void Cuda::softmax(ConstView x, View y) {
  parts().queue().add(cuda::Normalise{x, y}, y.rows, {x, y});
}

void Cuda::loss(const Objective& objective, ConstView outputs, const Targets& targets, View losses,
                View gradient) {
  const cuda::ScoreOutputs task{objective.task == Task::classification,
                                targets.smoothing,
                                outputs,
                                targets.classes,
                                targets.values,
                                targets.weights,
                                losses,
                                gradient};
  const cuda::Accesses accesses{outputs,         targets.classes, targets.values,
                                targets.weights, losses,          gradient};
  if (objective.kind != Objective::other) return parts().queue().add(task, outputs.rows, accesses);
  cuda::score_by_formula(task, objective, parts().queue().ready_for(accesses));
}

void Cuda::expert_shares(ConstView scores, ConstView weights, View shares) {
  cuda::expert_shares(scores, weights, shares,
                      parts().queue().ready_for({scores, weights, shares}));
}

void Cuda::weigh_experts(const Gating& gating, View losses, View df, View gradient) {
  const auto& [scores, hard, balance, shares, weights] = gating;
  parts().queue().add(
      cuda::WeighExperts{scores, shares, weights, hard, balance, losses, df, gradient}, scores.rows,
      {scores, Access::whole(shares), weights, losses, df, gradient});
}

}  // namespace troupe
