#pragma once

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <cstddef>
#include <new>

// Null unless AddressSanitizer is linked, which must be told of every change of stack.
#pragma weak __sanitizer_start_switch_fiber
#pragma weak __sanitizer_finish_switch_fiber

namespace troupe::harness {

#ifdef __x86_64__

/// Where a suspended flow of control continues. swapcontext would do, but it saves the signal mask
/// with a system call, which costs far more than most kernels do between two barriers.
class Context {
 public:
  void start(void (*entry)(), char* stack, std::size_t bytes) {
    // The entry's address, as if to return to it, above the six registers that `swap` pops.
    auto* top = reinterpret_cast<void (**)()>(stack + bytes) - 2;
    top[0] = entry;
    top[1] = nullptr;
    stack_pointer_ = top - 6;
  }

  void switch_to(Context& next) { swap(&stack_pointer_, next.stack_pointer_); }

 private:
  static void swap(void** saved, void* next) asm("troupe_harness_swap");

  void* stack_pointer_ = nullptr;
};

asm(R"(
  .pushsection .text
troupe_harness_swap:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret
  .popsection
)");

#else

class Context {
 public:
  void start(void (*entry)(), char* stack, std::size_t bytes) {
    getcontext(&context_);
    context_.uc_stack.ss_sp = stack;
    context_.uc_stack.ss_size = bytes;
    makecontext(&context_, entry, 0);
  }

  void switch_to(Context& next) { swapcontext(&context_, &next.context_); }

 private:
  ucontext_t context_{};
};

#endif

/// A function on a stack of its own, which can hand control back in the middle of a call.
class Fiber {
 public:
  /// Each time `body` returns, the fiber yields and is ready to run it again.
  explicit Fiber(void (*body)()) : body_(body) {
    void* memory = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    stack_ = static_cast<char*>(memory);
    mprotect(stack_ + guard, bytes - guard, PROT_READ | PROT_WRITE);
    // Staggered, or the tops of all stacks would compete for the same few cache sets.
    static std::size_t made = 0;
    own_.start(enter, stack_, bytes - made++ % 32 * 384);
  }

  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  ~Fiber() {
    ASAN_UNPOISON_MEMORY_REGION(stack_, bytes);
    munmap(stack_, bytes);
  }

  /// Returns when the fiber yields.
  void resume() {
    running = this;
    void* frames = nullptr;
    depart(&frames, stack_, bytes);
    caller_.switch_to(own_);
    arrive(frames, nullptr, nullptr);
  }

  static void yield() {
    Fiber& self = *running;
    void* frames = nullptr;
    depart(&frames, self.caller_stack_, self.caller_bytes_);
    self.own_.switch_to(self.caller_);
    arrive(frames, &self.caller_stack_, &self.caller_bytes_);
  }

 private:
  static constexpr std::size_t bytes = std::size_t{256} << 10;
  static constexpr std::size_t guard = std::size_t{64} << 10;
  static inline Fiber* running = nullptr;

  [[noreturn]] static void enter() {
    arrive(nullptr, &running->caller_stack_, &running->caller_bytes_);
    while (true) {
      running->body_();
      yield();
    }
  }

  static void depart(void** frames, const void* stack, std::size_t size) {
    if (__sanitizer_start_switch_fiber) __sanitizer_start_switch_fiber(frames, stack, size);
  }

  static void arrive(void* frames, const void** stack, std::size_t* size) {
    if (__sanitizer_finish_switch_fiber) __sanitizer_finish_switch_fiber(frames, stack, size);
  }

  void (*body_)();
  char* stack_ = nullptr;
  Context own_;
  Context caller_;
  const void* caller_stack_ = nullptr;
  std::size_t caller_bytes_ = 0;
};

}  // namespace troupe::harness
