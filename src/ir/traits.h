// What an op can do. Every opcode states its traits in opcodes.def.
//
// A pass that is only sometimes legal names the traits that it can handle, and leaves alone any
// code that has another. So it stays right when an op, or a trait, is added.
#pragma once

#include <cstdint>

namespace ws::ir {

class Traits {
public:
  constexpr explicit Traits(uint32_t bits) : bits_(bits) {}

  constexpr Traits operator|(Traits other) const { return Traits(bits_ | other.bits_); }
  constexpr Traits& operator|=(Traits other) { return *this = *this | other; }

  constexpr bool has_any(Traits wanted) const { return (bits_ & wanted.bits_) != 0; }
  /// Whether it has no trait besides these.
  constexpr bool within(Traits handled) const { return (bits_ & ~handled.bits_) == 0; }
  constexpr bool operator==(const Traits&) const = default;

private:
  uint32_t bits_;
};

namespace trait {

inline constexpr Traits none{0};

// Ops with only these can be shared, dropped, and run in lanes that are not active.
inline constexpr Traits computes{1U << 0};     ///< Its result follows from operands and the launch.
inline constexpr Traits moves{1U << 1};        ///< The same, and it only passes bits on.
inline constexpr Traits is_slow{1U << 2};      ///< It takes many instructions' time.
inline constexpr Traits names_thread{1U << 3}; ///< It tells the threads of a block apart.

inline constexpr Traits branches{1U << 4}; ///< It holds regions.
inline constexpr Traits jumps{1U << 5};    ///< It ends a region.
inline constexpr Traits calls{1U << 6};    ///< It does whatever another function does.

inline constexpr Traits reads{1U << 7};
inline constexpr Traits writes{1U << 8};
inline constexpr Traits faults{1U << 9};   ///< It may stop the launch.
inline constexpr Traits advises{1U << 10}; ///< It changes no result, but has to stay in its place.
inline constexpr Traits reports{1U << 11}; ///< The host sees that it ran, and in which order.

inline constexpr Traits shares{1U << 12}; ///< Other threads may touch the element at the same time.
inline constexpr Traits orders{1U << 13}; ///< It orders accesses for threads that do not meet it.
inline constexpr Traits sleeps{1U << 14};
inline constexpr Traits yields{1U << 15};     ///< The block's other threads get to run first.
inline constexpr Traits sees_warp{1U << 16};  ///< It matters which threads form a warp.
inline constexpr Traits sees_block{1U << 17}; ///< Its result is gathered from the whole block.

// A wait also orders accesses, among the threads that meet at it.
inline constexpr Traits waits_for_warp{1U << 18};
inline constexpr Traits waits_for_block{1U << 19};
inline constexpr Traits waits_for_grid{1U << 20};
/// No one op has this. A loop does, if it may be waiting for any other thread of the grid.
inline constexpr Traits polls{1U << 21};

inline constexpr Traits pure = computes | moves | is_slow | names_thread;
/// All that leaves no trace if its result is unused.
inline constexpr Traits harmless = pure | branches | jumps | reads;
/// All that a thread does with no regard to any other.
inline constexpr Traits solitary = harmless | writes | faults | advises;
inline constexpr Traits waits = waits_for_warp | waits_for_block | waits_for_grid;

} // namespace trait

} // namespace ws::ir
