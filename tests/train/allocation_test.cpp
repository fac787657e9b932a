// A program of its own, since it counts every heap allocation in the process.

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <new>

#include "support/catch.hpp"
#include "support/images.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {
std::atomic<long> allocations = 0;
}

#if defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SANITIZED
#endif
#endif

// Counting in `malloc` covers `new` and Eigen alike.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
#if defined(SANITIZED) || defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
extern "C" void __sanitizer_malloc_hook(const volatile void*, std::size_t) { ++allocations; }
#elif defined(__GLIBC__)
extern "C" {
void* __libc_malloc(std::size_t);
void* __libc_calloc(std::size_t, std::size_t);
void* __libc_realloc(void*, std::size_t);
void* __libc_memalign(std::size_t, std::size_t);

void* malloc(std::size_t size) noexcept { return ++allocations, __libc_malloc(size); }
void* calloc(std::size_t count, std::size_t size) noexcept {
  return ++allocations, __libc_calloc(count, size);
}
void* realloc(void* memory, std::size_t size) noexcept {
  return ++allocations, __libc_realloc(memory, size);
}
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return ++allocations, __libc_memalign(alignment, size);
}
int posix_memalign(void** memory, std::size_t alignment, std::size_t size) noexcept {
  *memory = aligned_alloc(alignment, size);
  return *memory != nullptr ? 0 : ENOMEM;
}
}
#endif
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace {

long allocations_in(const auto& body) {
  const long before = allocations;
  body();
  return allocations - before;
}

/// Calls `check(network, data)` for every kind of layer, combiner and task.
void for_each_method(const auto& check) {
  for (const Dataset& data : {clouds(230, 60, 10), curves(230, 60)}) {
    for (const auto& [layer_name, layer] : hidden_layers(50)) {
      for (const auto& [combiner_name, combiner] : combiners()) {
        CAPTURE(layer_name, combiner_name, data.task());
        check(Ensemble{3, Sequential{layer, layer}, combiner}, data);
      }
    }
  }
  for (const auto& [layer_name, layer] : image_layers(5)) {
    for (const auto& [combiner_name, combiner] : combiners()) {
      CAPTURE(layer_name, combiner_name);
      check(Ensemble{3, image_network(layer), combiner}, image_clouds(230, {5, 4, 3}));
    }
  }
}

}  // namespace

TEST_CASE("Allocations by new, by our buffers and by Eigen are all counted") {
  std::vector<float> list;
  Buffer buffer;
  Matrix matrix;
  CHECK(allocations_in([&] { list.resize(100); }) == 1);
  CHECK(allocations_in([&] { buffer = Buffer(100); }) == 1);
  CHECK(allocations_in([&] { matrix.setOnes(10, 10); }) == 1);
  CHECK(distance(values(matrix), list) + *buffer.as<float>() == 1);
}

TEST_CASE("A step allocates nothing after the first epoch") {
  const std::optional<float> clip = GENERATE(std::optional<float>{}, 1.0F);
  for_each_method([&](const Network<Cpu>& network, const Dataset& data) {
    Trainer<> trainer(network, data, Adam{}, {.clip = clip}, Cpu(2));
    train_epoch(trainer);
    trainer.start_epoch();
    CHECK(allocations_in([&] {
            while (trainer.steps_left() > 0) trainer.step();
          }) == 0);
  });
}

TEST_CASE("Prediction with a workspace allocates nothing after the first call") {
  const Matrix first = Matrix::Zero(200, 60);
  const Matrix floats = noise(200, 60, 2);
  const ByteMatrix bytes = floats.cwiseAbs().cast<unsigned char>();
  for_each_method([&](const Network<Cpu>& network, const Dataset& data) {
    const Model model = Trainer<>(network, data, Sgd{}).model();
    Matrix out(200, model.outputs());
    Workspace workspace(Cpu(2));
    // These rows all go to one expert, and the later ones to any.
    model.predict(first, out, workspace);
    CHECK(allocations_in([&] {
            model.predict(floats, out, workspace);
            model.predict(bytes, out, workspace);
            model.predict(floats.row(3), out.row(3), workspace);
            model.predict(floats.topRows(17), out.topRows(17), workspace);
          }) == 0);
  });
}
