#include "runtime/private_copies.h"

#include "abi/cpu_entry.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <limits>

namespace ws::runtime {
namespace {

template <typename Visit> void with_element(DType dtype, const Visit& visit) {
  switch (dtype) {
  case DType::Float32: return visit(float{});
  case DType::Float64: return visit(double{});
  case DType::Int32: return visit(int32_t{});
  case DType::Int64: return visit(int64_t{});
  case DType::UInt32: return visit(uint32_t{});
  default: return visit(uint64_t{});
  }
}

template <typename T> using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;

/// The element that changes no other.
template <typename T> Bits<T> identity(Reduction reduction) {
  using Limits = std::numeric_limits<T>;
  const T highest = Limits::has_infinity ? Limits::infinity() : Limits::max();
  const T lowest = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
  switch (reduction) {
  case Reduction::And: return ~Bits<T>{};
  case Reduction::Max: return std::bit_cast<Bits<T>>(lowest);
  case Reduction::Min: return std::bit_cast<Bits<T>>(highest);
  default: return std::bit_cast<Bits<T>>(static_cast<T>(-T{})); // Adding +0 would turn -0 into +0.
  }
}

template <typename T> Bits<T> combined(Reduction reduction, Bits<T> old, Bits<T> own) {
  const auto [x, y] = std::pair(std::bit_cast<T>(old), std::bit_cast<T>(own));
  switch (reduction) {
  case Reduction::And: return old & own;
  case Reduction::Or: return old | own;
  case Reduction::Xor: return old ^ own;
  case Reduction::Max: return x < y ? own : old;
  case Reduction::Min: return y < x ? own : old;
  default:
    if constexpr (std::is_floating_point_v<T>) return std::bit_cast<Bits<T>>(x + y);
    return old + own;
  }
}

} // namespace

PrivateCopies::PrivateCopies(const PrivateArrays& wanted, const uint64_t* arguments)
    : given_(arguments, wanted.argument_words), words_(given_.begin(), given_.end()) {
  for (const PrivateArray& array : wanted.arrays) {
    Copy copy{&array, given_[array.word], size_of(array.dtype), bytes_};
    for (size_t axis = 1; axis <= array.rank; ++axis) {
      const auto reach = static_cast<int64_t>((given_[array.word + axis] - 1) *
                                              given_[array.word + array.rank + axis]);
      copy.lowest += std::min<int64_t>(reach, 0);
      copy.bytes += std::abs(reach);
    }
    copies_.push_back(copy);
    bytes_ += copy.bytes + (-copy.bytes & (scratch_alignment - 1));
  }
}

const uint64_t* PrivateCopies::arguments(void* memory) {
  if (copies_.empty()) return given_.data();
  if (memory_) return words_.data();
  memory_ = static_cast<std::byte*>(memory);
  for (const Copy& copy : copies_) {
    std::byte* first = memory_ + copy.offset;
    words_[copy.array->word] += reinterpret_cast<uint64_t>(first) - copy.lowest;
    with_element(copy.array->dtype, [&]<typename T>(T) {
      std::fill_n(reinterpret_cast<Bits<T>*>(first), copy.bytes / sizeof(T),
                  identity<T>(copy.array->reduction));
    });
  }
  return words_.data();
}

void PrivateCopies::merge() {
  if (!memory_) return;
  for (const Copy& copy : copies_)
    with_element(copy.array->dtype, [&]<typename T>(T) {
      const Reduction reduction = copy.array->reduction;
      const Bits<T> unchanged = identity<T>(reduction);
      const auto* own = reinterpret_cast<const Bits<T>*>(memory_ + copy.offset);
      auto* real = reinterpret_cast<Bits<T>*>(copy.lowest); // NOLINT(*-int-to-ptr)
      for (size_t at = 0; at < copy.bytes / sizeof(T); ++at) {
        if (own[at] == unchanged) continue;
        const std::atomic_ref element(real[at]);
        Bits<T> old = element.load(std::memory_order_relaxed);
        while (!element.compare_exchange_weak(old, combined<T>(reduction, old, own[at]),
                                              std::memory_order_relaxed)) {
        }
      }
    });
  memory_ = nullptr;
}

} // namespace ws::runtime
