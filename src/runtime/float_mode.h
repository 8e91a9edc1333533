#pragma once

#include <cstdint>

namespace ws::runtime {

/// While it lives, this thread keeps subnormals, rounds to nearest, and traps on nothing.
///
/// XLA's threads flush subnormals, and so does any thread that has loaded a library built with
/// -ffast-math. New threads inherit that, so a result would depend on which one ran the block.
class StandardFloatMode {
public:
  StandardFloatMode() {
    if (differs()) write(standard);
  }
  ~StandardFloatMode() {
    if (differs()) write(outer_);
  }
  StandardFloatMode(const StandardFloatMode&) = delete;
  StandardFloatMode& operator=(const StandardFloatMode&) = delete;

private:
#ifdef __aarch64__
  static constexpr uint64_t standard = 0;
  static constexpr uint64_t status_bits = 0;

  static uint64_t read() {
    uint64_t mode = 0;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void write(uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }
#else
  static constexpr uint64_t standard = 0x1f80;
  static constexpr uint64_t status_bits = 0x3f;

  static uint64_t read() { return __builtin_ia32_stmxcsr(); }
  static void write(uint64_t mode) { __builtin_ia32_ldmxcsr(static_cast<unsigned>(mode)); }
#endif

  bool differs() const { return (outer_ & ~status_bits) != standard; }

  uint64_t outer_ = read();
};

} // namespace ws::runtime
