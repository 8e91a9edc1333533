#include "runtime/private_copies.h"

#include "abi/cpu_entry.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstring>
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

/// Of elements or of vectors of them. `Number` is what the bits stand for.
template <typename Number, typename Raw> Raw combined(Reduction reduction, Raw old, Raw own) {
  const auto [x, y] = std::pair(std::bit_cast<Number>(old), std::bit_cast<Number>(own));
  switch (reduction) {
  case Reduction::And: return old & own;
  case Reduction::Or: return old | own;
  case Reduction::Xor: return old ^ own;
  case Reduction::Max: return x < y ? own : old;
  case Reduction::Min: return y < x ? own : old;
  default: return std::bit_cast<Raw>(x + y);
  }
}

/// Sixteen bytes, which one compare-and-swap can change.
using Piece = unsigned __int128;

#ifdef __x86_64__
[[gnu::target("cx16")]]
#endif
Piece swap_if_equal(Piece* where, Piece expected, Piece wanted) {
  return __sync_val_compare_and_swap(where, expected, wanted);
}

template <typename Word> Word swap_if_equal(Word* where, Word expected, Word wanted) {
  std::atomic_ref(*where).compare_exchange_strong(expected, wanted, std::memory_order_relaxed);
  return expected;
}

template <typename Word> Word first_guess(Word* where) {
  return std::atomic_ref(*where).load(std::memory_order_relaxed);
}

/// The halves may be of different times. The swap then fails, and gives both.
Piece first_guess(Piece* where) {
  auto* halves = reinterpret_cast<uint64_t*>(where);
  return std::bit_cast<Piece>(std::array{first_guess(halves), first_guess(halves + 1)});
}

/// Merges as many elements as fill a Word.
template <typename T, typename Word>
void merge_word(Reduction reduction, Bits<T> unchanged, const std::byte* own_bytes,
                std::byte* real) {
  // A signed sum must wrap.
  using Wrapping = std::conditional_t<std::is_integral_v<T>, Bits<T>, T>;
  using Raw [[gnu::vector_size(sizeof(Word))]] = Bits<T>;
  using Ordered [[gnu::vector_size(sizeof(Word))]] = T;
  using Summed [[gnu::vector_size(sizeof(Word))]] = Wrapping;
  Raw own;
  std::memcpy(&own, own_bytes, sizeof own);
  const auto is_changed = own != unchanged;
  if (std::bit_cast<Word>(is_changed) == 0) return;
  Word old = first_guess(reinterpret_cast<Word*>(real));
  while (true) {
    const auto raw = std::bit_cast<Raw>(old);
    const Raw merged = reduction == Reduction::Add ? combined<Summed>(reduction, raw, own)
                                                   : combined<Ordered>(reduction, raw, own);
    const Word found = swap_if_equal(reinterpret_cast<Word*>(real), old,
                                     std::bit_cast<Word>(is_changed ? merged : raw));
    if (found == old) return;
    old = found;
  }
}

/// A thread often leaves most of its copy as it was, so long runs are tested at once.
constexpr int64_t run_bytes = 512;

template <typename T>
void merge_elements(Reduction reduction, const std::byte* own, std::byte* real, int64_t bytes) {
  const Bits<T> unchanged = identity<T>(reduction);
  std::array<Bits<T>, run_bytes / sizeof(T)> unchanged_run{};
  unchanged_run.fill(unchanged);
  const auto merge_between = [&](int64_t at, int64_t end) {
    while (at < end) {
      const auto fits = [&](int64_t size) {
        return reinterpret_cast<uint64_t>(real + at) % size == 0 && end - at >= size;
      };
      if (fits(run_bytes) && std::memcmp(own + at, unchanged_run.data(), run_bytes) == 0) {
        at += run_bytes;
      } else if (fits(sizeof(Piece))) {
        merge_word<T, Piece>(reduction, unchanged, own + at, real + at);
        at += sizeof(Piece);
      } else {
        merge_word<T, Bits<T>>(reduction, unchanged, own + at, real + at);
        at += sizeof(T);
      }
    }
  };
  // Threads finish together, and would fight over each cache line if they started at one place.
  static std::atomic<int64_t> merges = 0;
  constexpr int64_t parts = 64;
  const int64_t start =
      bytes / parts / int64_t{sizeof(T)} * int64_t{sizeof(T)} * (++merges * 27 % parts);
  merge_between(start, bytes);
  merge_between(0, start);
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
      merge_elements<T>(copy.array->reduction, memory_ + copy.offset,
                        reinterpret_cast<std::byte*>(copy.lowest), // NOLINT(*-int-to-ptr)
                        copy.bytes);
    });
  memory_ = nullptr;
}

} // namespace ws::runtime
