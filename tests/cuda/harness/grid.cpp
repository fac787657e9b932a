// Runs a kernel: block after block, and in a block each warp as far as it can go before the next.

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <numeric>
#include <span>
#include <vector>

#include "fiber.hpp"
#include "runtime.hpp"
#include "troupe/core/random.hpp"
#include "troupe/cuda/launch.cuh"

alignas(16) unsigned char troupe::cuda::block_memory[troupe::harness::most_shared_bytes];

namespace troupe::harness {
namespace {

using cuda::block_memory;
using cuda::warp_size;

struct Thread {
  enum State { ready, at_warp, at_block, finished };

  Fiber fiber;
  dim3 index{};
  unsigned lane = 0;
  State state = ready;
  // What it brought to the meeting that it waits at.
  int line = 0;
  unsigned mask = 0;
  std::uint64_t value = 0;

  explicit Thread(void (*body)()) : fiber(body) {}
};

/// Kept between launches, since making a stack costs more than running a thread.
std::deque<Thread> threads;
std::map<const void*, std::size_t> shared_limits;

const Work* kernel_body = nullptr;
Thread* current = nullptr;
LaneValues lane_values;

void run_thread() {
  (*kernel_body)();
  current->state = Thread::finished;
}

void wait(Thread::State state, unsigned mask, std::uint64_t value, int line) {
  current->state = state;
  current->mask = mask;
  current->value = value;
  current->line = line;
  Fiber::yield();
}

std::size_t volume(dim3 size) { return std::size_t{size.x} * size.y * size.z; }

dim3 place(std::size_t i, dim3 size) {
  return {static_cast<unsigned>(i % size.x), static_cast<unsigned>(i / size.x % size.y),
          static_cast<unsigned>(i / size.x / size.y)};
}

/// 0 to `count` - 1, in the order of their turns.
std::vector<std::size_t> turns(std::size_t count) {
  static std::uint64_t draws = 0;
  std::vector<std::size_t> sequence(count);
  std::iota(sequence.begin(), sequence.end(), 0);
  if (order == Order::backward) std::reverse(sequence.begin(), sequence.end());
  if (order == Order::shuffled) troupe::shuffle(std::span(sequence), Stream(draws++));
  return sequence;
}

class Block {
 public:
  explicit Block(dim3 size)
      : warp_turns_(turns(divide_up(static_cast<Index>(volume(size)), warp_size))),
        lane_turns_(turns(warp_size)) {
    for (std::size_t i = 0; i < volume(size); ++i) {
      Thread& thread = i < threads.size() ? threads[i] : threads.emplace_back(run_thread);
      thread.index = place(i, size);
      thread.lane = i % warp_size;
      threads_.push_back(&thread);
    }
  }

  void run() {
    for (Thread* thread : threads_) thread->state = Thread::ready;
    do {
      for (const std::size_t warp : warp_turns_) {
        const Warp rest = Warp(threads_).subspan(warp * warp_size);
        run_warp(rest.first(std::min<std::size_t>(warp_size, rest.size())));
      }
    } while (release_barrier());
  }

 private:
  using Warp = std::span<Thread* const>;

  void run_warp(Warp warp) {
    bool released = true;
    while (released) {
      for (const std::size_t lane : lane_turns_) {
        if (lane >= warp.size() || warp[lane]->state != Thread::ready) continue;
        current = warp[lane];
        threadIdx = current->index;
        current->fiber.resume();
      }
      released = false;
      for (const Thread* thread : warp) {
        if (thread->state == Thread::at_warp && release_lanes(warp, *thread)) released = true;
      }
    }
  }

  /// Lets the lanes that `host` waits for go on, if all of them have come.
  static bool release_lanes(Warp warp, const Thread& host) {
    unsigned present = 0;
    for (const Thread* thread : warp) {
      const bool here = thread->state == Thread::at_warp && thread->line == host.line;
      if (here && thread->mask == host.mask) present |= 1U << thread->lane;
    }
    if (present != host.mask) return false;
    for (Thread* thread : warp) {
      if ((present >> thread->lane & 1U) == 0) continue;
      lane_values[thread->lane] = thread->value;
      thread->state = Thread::ready;
    }
    return true;
  }

  /// Called when no thread can run. Returns false if all have finished.
  bool release_barrier() {
    const Thread& first = *threads_.front();
    for (const Thread* thread : threads_) {
      require(thread->state != Thread::at_warp, cudaErrorLaunchFailure, "divergent warp: lane ",
              thread->lane, " waits on line ", thread->line, " for lanes that never come");
      const bool waits = thread->state == Thread::at_block;
      require(thread->state == first.state && (!waits || thread->line == first.line),
              cudaErrorLaunchFailure, "divergent barrier: not all threads reach line ",
              waits ? thread->line : first.line);
    }
    if (first.state == Thread::finished) return false;
    for (Thread* thread : threads_) thread->state = Thread::ready;
    return true;
  }

  std::vector<Thread*> threads_;
  std::vector<std::size_t> warp_turns_;
  std::vector<std::size_t> lane_turns_;
};

void run_grid(const cudaLaunchConfig_t& config, const Work& body) {
  ++tally.kernels;
  kernel_body = &body;
  gridDim = config.gridDim;
  blockDim = config.blockDim;
  // What follows the launch's share is watched for writes, and under AddressSanitizer for reads.
  const std::size_t used = config.dynamicSmemBytes;
  const auto beyond = std::span(block_memory).subspan(used);
  const auto watched = beyond.first(std::min<std::size_t>(beyond.size(), 1024));
  ASAN_UNPOISON_MEMORY_REGION(block_memory, sizeof block_memory);
  std::fill(watched.begin(), watched.end(), poison);
  ASAN_POISON_MEMORY_REGION(beyond.data(), beyond.size());
  try {
    Block block(blockDim);
    for (const std::size_t i : turns(volume(gridDim))) {
      blockIdx = place(i, gridDim);
      std::memset(block_memory, poison, used);
      block.run();
    }
  } catch (const Refusal&) {
    threads.clear();  // They are stuck in the middle of this kernel.
    throw;
  }
  ASAN_UNPOISON_MEMORY_REGION(beyond.data(), beyond.size());
  require(std::all_of(watched.begin(), watched.end(), [](auto byte) { return byte == poison; }),
          cudaErrorLaunchFailure, "a write beyond the launch's ", used, " bytes of shared memory");
}

void require_within(dim3 size, dim3 limit, std::size_t most, const char* name) {
  const bool fits = size.x <= limit.x && size.y <= limit.y && size.z <= limit.z;
  require(fits && volume(size) >= 1 && volume(size) <= most, cudaErrorInvalidConfiguration,
          "invalid ", name, " size ", size.x, " x ", size.y, " x ", size.z);
}

}  // namespace

unsigned lane() { return current->lane; }

const LaneValues& meet_warp(unsigned mask, std::uint64_t value, int line) {
  wait(Thread::at_warp, mask, value, line);
  return lane_values;
}

void meet_block(int line) { wait(Thread::at_block, 0, 0, line); }

cudaError_t allow_shared_bytes(const void* kernel, int bytes) {
  return attempt([&] {
    require(bytes >= 0 && bytes <= most_shared_bytes, cudaErrorInvalidValue, "the device has no ",
            bytes, " bytes of shared memory");
    shared_limits[kernel] = bytes;
  });
}

cudaError_t launch(const void* kernel, const cudaLaunchConfig_t& config, Work thread) {
  return attempt([&] {
    require_within(config.gridDim, {0x7fffffff, 65535, 65535}, SIZE_MAX, "grid");
    require_within(config.blockDim, {1024, 1024, 64}, 1024, "block");
    const std::size_t limit = shared_limits.try_emplace(kernel, 48 << 10).first->second;
    require(config.dynamicSmemBytes <= limit, cudaErrorInvalidValue, config.dynamicSmemBytes,
            " bytes of shared memory exceed the kernel's limit of ", limit);
    tally.early_launches += config.numAttrs;
    enqueue(config.stream, [config, body = std::move(thread)] { run_grid(config, body); });
  });
}

}  // namespace troupe::harness
