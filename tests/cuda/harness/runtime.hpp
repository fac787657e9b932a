#pragma once

// What the stand-in calls share. Inside them a refusal is an exception, which `attempt` turns into
// the status that the real call would return.

#include <cuda_runtime.h>

#include <cstddef>
#include <string>

#include "troupe/core/error.hpp"

namespace troupe::harness {

inline constexpr int most_shared_bytes = 64 << 10;

inline thread_local int current_gpu = 0;

struct Refusal {
  cudaError_t status;
  std::string reason;
};

template <class... Parts>
void require(bool valid, cudaError_t status, const Parts&... reason) {
  if (!valid) throw Refusal{status, message(reason...)};
}

cudaError_t attempt(const Work& call);

/// Runs `work` now, or records it if the stream is being captured.
void enqueue(cudaStream_t stream, Work work);

/// Refuses, and spoils the capture, if one is under way.
void forbid_capture(const char* action);
bool capture_is_relaxed();

/// Refuses unless the bytes lie inside one allocation on the current GPU.
void require_device(const void* memory, std::size_t bytes, const char* name);

}  // namespace troupe::harness
