// The device's life, its memory and its training runs.

#include <algorithm>
#include <cstddef>

#include "parts.hpp"

namespace troupe {
namespace {

using cuda::check;

cuda::Owned<cudaStream_t> first_stream() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  cudaGetLastError();
  if (status == cudaErrorInsufficientDriver) {
    fail("Cuda", "no NVIDIA driver for CUDA ", CUDART_VERSION / 1000,
         " was found; install or update it, or use the CPU");
  }
  if (status != cudaSuccess || count == 0) {
    fail("Cuda", "no NVIDIA GPU was found (", cudaGetErrorString(status), "); use the CPU");
  }
  return cuda::new_stream();
}

template <class T>
BasicView<T> one_row(T* values, Index count) {
  return BasicView<T>::matrix(values, 1, count, count);
}

/// Classes or values, as words of 32 bits.
template <class Int, class Float>
BasicView<Float> words_of(const BasicTargets<Int, Float>& targets) {
  const BasicView<Int> classes = targets.classes;
  if (!classes) return targets.values;
  return BasicView<Float>::matrix(reinterpret_cast<Float*>(classes.data), classes.rows, 1,
                                  classes.stride);
}

}  // namespace

template <class T>
void Cuda::Parts::copy(BasicView<const T> from, BasicView<T> to, cudaMemcpyKind kind) {
  queue().flush();
  if (to.size() == 0) return;
  if (from.members == to.members && from.side_by_side() && to.side_by_side()) {
    from = from.joined(), to = to.joined();
  }
  const auto bytes = [](Index count) { return static_cast<std::size_t>(count) * sizeof(T); };
  // A transfer by rows is slow, and has a limit on their length.
  const bool unbroken = to.rows == 1 || (from.stride == to.cols && to.stride == to.cols);
  for (Index m = 0; m < to.members; ++m) {
    check(unbroken ? cudaMemcpyAsync(to.row(m, 0), from.row(m, 0), bytes(to.rows * to.cols), kind,
                                     stream.get())
                   : cudaMemcpy2DAsync(to.row(m, 0), bytes(to.stride), from.row(m, 0),
                                       bytes(from.stride), bytes(to.cols),
                                       static_cast<std::size_t>(to.rows), kind, stream.get()),
          "copying to or from the GPU");
  }
  check(cudaStreamSynchronize(stream.get()), "waiting for the GPU");
}

template <class T>
void Cuda::Parts::put(std::span<const T> values, T* to) {
  const Index count = std::ssize(values);
  copy(one_row(values.data(), count), one_row(to, count), cudaMemcpyHostToDevice);
}

template <class T>
BasicView<const T> Cuda::Parts::resident(BasicView<const T> values, Memory& memory) {
  if (values.size() == 0) return {};
  queue().flush();
  memory = Memory(values.size() * Index{sizeof(T)});
  const auto to = BasicView<T>::matrix(memory.as<T>(), values.rows, values.cols, values.cols);
  copy(values, to, cudaMemcpyHostToDevice);
  return to;
}

Cuda::Parts::Parts(CudaOptions chosen) : options(chosen), stream(first_stream()) {
  Fixed start;
  std::ranges::copy(normal_quantiles(), start.quantiles);
  put<Fixed>({&start, 1}, fixed());
}

Cuda::Cuda(CudaOptions options) {
  expect(options.cublas_from >= 0, "Cuda", "cublas_from", options.cublas_from, "0 or more");
  parts_.reset(new Parts(options));
}

void Cuda::Destroy::operator()(Parts* parts) const {
  const int own = parts->gpu;
  int before = own;
  cudaGetDevice(&before);
  if (before != own) cudaSetDevice(own);
  delete parts;
  if (before != own) cudaSetDevice(before);
}

Cuda::Parts& Cuda::parts() const {
  check(cudaSetDevice(parts_->gpu), "cudaSetDevice");
  return *parts_;
}

Cuda Cuda::another() const { return Cuda(parts().options); }

cudaStream_t Cuda::stream() { return parts().queue().flush(); }

double Cuda::capacity() const {
  parts();
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
  return static_cast<double>(free);
}

Cuda::Memory Cuda::allocate(Index bytes) {
  cudaStream_t on = stream();
  Memory memory(bytes);
  check(cudaMemsetAsync(memory.as<void>(), 0, static_cast<std::size_t>(bytes + Memory::slack), on),
        "cudaMemsetAsync");
  return memory;
}

void Cuda::upload(ConstView from, Panels to) {
  parts().copy(from, to.whole, cudaMemcpyHostToDevice);
}
void Cuda::download(ConstPanels from, View to) {
  parts().copy(from.whole, to, cudaMemcpyDeviceToHost);
}

void Cuda::load(SampleView inputs, float scale, const Targets& targets) {
  Parts& own = parts();
  own.data.inputs = {own.resident(inputs.floats, own.inputs),
                     own.resident(inputs.bytes, own.inputs)};
  own.data.scale = scale;
  own.data.all_targets = own.resident(words_of(targets), own.targets);
  own.data.all_weights = own.resident(targets.weights, own.weights);
}

void Cuda::set_precision(Precision precision) { parts_->precision = precision; }

void Cuda::start_epoch(std::span<const int> order) {
  Parts& own = parts();
  own.replay.start_epoch();
  const auto bytes = static_cast<Index>(order.size_bytes());
  if (bytes > own.order.bytes()) own.order = Memory(bytes);
  own.put(order, own.order.as<int>());
  const Tally nothing;
  own.put<Tally>({&nothing, 1}, &own.fixed()->tally);
}

void Cuda::resume(std::int64_t steps, Tally tally) {
  parts().replay.count_from(steps);
  parts().put<Tally>({&tally, 1}, &parts().fixed()->tally);
}

void Cuda::replay(Index rows, float rate, const std::function<void()>& body) {
  parts().replay.step(rows, rate, [&] { parts().waiting.fusing(body); });
}

Tally Cuda::rehearse(const std::function<void()>& body) {
  const auto exchange = [&](const Tally& next) {
    const Tally last = finish_epoch();
    parts().put<Tally>({&next, 1}, &parts().fixed()->tally);
    return last;
  };
  const Tally before = exchange({});
  parts().waiting.fusing(body);
  return exchange(before);
}

Tally Cuda::finish_epoch() {
  Tally sums;
  parts().copy<Tally>(one_row(&parts().fixed()->tally, 1), one_row(&sums, 1),
                      cudaMemcpyDeviceToHost);
  return sums;
}

void Cuda::gather(View x, const BatchTargets& targets) {
  cuda::Batch batch = parts().data;
  batch.order = parts().order.as<int>();
  batch.first = &parts().replay.position()->first_row;
  batch.x = x;
  batch.targets = words_of(targets);
  batch.weights = targets.weights;
  cuda::gather(batch, parts().queue().ready_for({x, batch.targets, batch.weights}));
}

void Cuda::tally(ConstView losses) {
  parts().queue().add_sum(
      cuda::AddLosses{losses, &parts().replay.position()->tick, &parts().fixed()->tally});
}

}  // namespace troupe
