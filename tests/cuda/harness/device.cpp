// The device itself: its errors, attributes and memory.

#include <cstdint>
#include <cstring>
#include <map>
#include <new>
#include <string>
#include <utility>

#include "runtime.hpp"

namespace troupe::harness {
namespace {

constexpr int gpus = 2;
constexpr std::size_t capacity = std::size_t{2} << 30;
constexpr std::align_val_t alignment{256};

cudaError_t last_error = cudaSuccess;
std::map<cudaError_t, std::string> reasons;

struct Allocation {
  std::size_t bytes;
  int gpu;
};

/// By address. LeakSanitizer cannot follow the negated keys, so it reports what is not freed.
/// They also make `lower_bound` find the last allocation that starts at or before an address.
std::map<std::uintptr_t, Allocation> allocations;
std::size_t allocated = 0;

std::uintptr_t key(const void* memory) { return ~reinterpret_cast<std::uintptr_t>(memory); }

bool on_device(const void* memory, std::size_t bytes) {
  const auto found = allocations.lower_bound(key(memory));
  return found != allocations.end() && found->second.gpu == current_gpu &&
         found->first - key(memory) + bytes <= found->second.bytes;
}

void require_side(bool device, const void* memory, std::size_t bytes, const char* name) {
  if (device) return require_device(memory, bytes, name);
  require(!on_device(memory, 1), cudaErrorInvalidValue, name, " is not host memory");
}

}  // namespace

cudaError_t attempt(const Work& call) {
  try {
    call();
    return cudaSuccess;
  } catch (const Refusal& refusal) {
    reasons[refusal.status] = refusal.reason;
    return last_error = refusal.status;
  }
}

void require_device(const void* memory, std::size_t bytes, const char* name) {
  require(on_device(memory, bytes), cudaErrorInvalidValue, name, " is not ", bytes,
          " bytes of device memory");
}

}  // namespace troupe::harness

using namespace troupe::harness;

const char* cudaGetErrorString(cudaError_t status) { return reasons[status].c_str(); }

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }

cudaError_t cudaGetDeviceCount(int* count) {
  return attempt([&] {
    require(has_device, cudaErrorNoDevice, "no CUDA-capable device is detected");
    *count = gpus;
  });
}

cudaError_t cudaGetDevice(int* device) {
  *device = current_gpu;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  return attempt([&] {
    require(device >= 0 && device < gpus, cudaErrorInvalidValue, "there is no GPU ", device);
    current_gpu = device;
  });
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int* version) {
  *version = driver_version;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int /*device*/) {
  *value = attribute == cudaDevAttrMultiProcessorCount ? multiprocessors : most_shared_bytes;
  if (attribute == cudaDevAttrComputeCapabilityMajor) *value = architecture / 10;
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  *free = capacity - allocated;
  *total = capacity;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  return attempt([&] {
    if (!capture_is_relaxed()) forbid_capture("allocating");
    require(bytes <= capacity - allocated, cudaErrorMemoryAllocation, "out of memory");
    *memory = nullptr;
    if (bytes == 0) return;
    *memory = std::memset(::operator new(bytes, alignment), poison, bytes);
    allocations[key(*memory)] = {bytes, current_gpu};
    allocated += bytes;
    ++tally.allocations;
  });
}

cudaError_t cudaFree(void* memory) {
  return attempt([&] {
    if (memory == nullptr) return;
    forbid_capture("freeing");
    const auto allocation = allocations.extract(key(memory));
    require(!allocation.empty(), cudaErrorInvalidValue, "not a device allocation");
    allocated -= allocation.mapped().bytes;
    ::operator delete(memory, alignment);
  });
}

cudaError_t cudaMemsetAsync(void* memory, int byte, std::size_t bytes, cudaStream_t stream) {
  return attempt([&] {
    if (bytes == 0) return;
    require_device(memory, bytes, "the destination");
    enqueue(stream, [=] { std::memset(memory, byte, bytes); });
  });
}

cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from,
                              std::size_t from_pitch, std::size_t row_bytes, std::size_t rows,
                              cudaMemcpyKind kind, cudaStream_t stream) {
  return attempt([&] {
    if (row_bytes == 0 || rows == 0) return;
    require(row_bytes <= std::min(to_pitch, from_pitch), cudaErrorInvalidValue,
            "a row is longer than its pitch");
    require_side(kind != cudaMemcpyDeviceToHost, to, (rows - 1) * to_pitch + row_bytes,
                 "the destination");
    require_side(kind != cudaMemcpyHostToDevice, from, (rows - 1) * from_pitch + row_bytes,
                 "the source");
    enqueue(stream, [=] {
      for (std::size_t r = 0; r < rows; ++r) {
        std::memcpy(static_cast<char*>(to) + r * to_pitch,
                    static_cast<const char*>(from) + r * from_pitch, row_bytes);
      }
    });
  });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return cudaMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  const cudaError_t status = cudaDeviceSynchronize();
  return status == cudaSuccess ? cudaMemcpyAsync(to, from, bytes, kind, nullptr) : status;
}
