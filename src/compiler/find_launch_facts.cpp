#include "compiler/find_launch_facts.h"

#include "runtime/thread_pool.h"

#include <algorithm>

namespace ws::compiler {
namespace {

using Array = analysis::ArgumentUse::Array;

/// With fewer, a short last axis is more likely chance than design, and not worth a compilation.
constexpr int64_t min_short_rows = 256;

/// A smaller launch gains little from private copies, and keeps the order of its float atomics.
constexpr int64_t min_private_work = 1 << 15;
constexpr int64_t max_private_bytes_per_thread = int64_t{15} << 20;
constexpr int64_t max_private_bytes = int64_t{256} << 20;

/// One array of a launch.
class Launched {
public:
  Launched(const Array& array, std::span<const uint64_t> words)
      : array_(array), words_(words), low_(words[array.word]), high_(low_ + array.element_bytes) {
    for (size_t axis = 0; axis < array.rank; ++axis) {
      size_ *= extent(axis);
      longest_ = std::max(longest_, extent(axis));
      (stride(axis) < 0 ? low_ : high_) += Int128{stride(axis)} * (extent(axis) - 1);
    }
  }

  bool is_small() const {
    return std::max<Int128>(size_, longest_) <= LaunchFacts::small_limit &&
           (size_ == 0 || high_ - low_ <= max_of(DType::Int32));
  }

  /// The launch itself checks this only of the axes that have several elements.
  bool has_aligned_strides(int64_t alignment) const {
    for (size_t axis = 0; axis < array_.rank; ++axis)
      if (!array_.has_unit_stride(axis) && stride(axis) % alignment != 0) return false;
    return true;
  }

  bool has_small_strides() const {
    for (size_t axis = 0; axis < array_.rank; ++axis)
      if (step(axis) > max_of(DType::Int32)) return false;
    return has_aligned_strides(array_.alignment);
  }

  bool is_aligned() const {
    return words_[array_.word] % LaunchFacts::wide_bytes == 0 &&
           has_aligned_strides(LaunchFacts::wide_bytes);
  }

  bool is_dense() const {
    Int128 expected = array_.element_bytes;
    for (size_t axis = array_.rank; axis-- > 0; expected *= extent(axis))
      if (stride(axis) != expected) return false;
    return true;
  }

  Int128 size() const { return size_; }
  Int128 span_bytes() const { return high_ - low_; }

  /// Whether its span is a row of elements, some of which may belong to something else.
  bool lies_on_elements() const {
    for (size_t axis = 0; axis < array_.rank; ++axis)
      if (stride(axis) % array_.element_bytes != 0) return false;
    return size_ > 0;
  }

  bool overlaps(const Launched& other) const {
    return size_ > 0 && other.size_ > 0 && low_ < other.high_ && other.low_ < high_;
  }

  /// False if each axis steps over all that the axes with shorter steps reach.
  bool may_overlap_itself() const {
    for (size_t axis = 0; axis < array_.rank; ++axis) {
      Int128 reach = array_.element_bytes;
      for (size_t other = 0; other < array_.rank; ++other)
        if (other != axis && step(other) <= step(axis)) reach += step(other) * (extent(other) - 1);
      if (extent(axis) > 1 && step(axis) < reach) return size_ > 0;
    }
    return false;
  }

  /// See LaunchFacts::short_extent.
  int64_t short_extent() const {
    if (array_.rank < 2) return 0;
    const size_t last = array_.rank - 1;
    const int64_t length = extent(last);
    const bool is_short = length >= 2 && length <= LaunchFacts::max_short_extent &&
                          size_ >= Int128{min_short_rows} * length &&
                          stride(last) == array_.element_bytes &&
                          stride(last - 1) == length * array_.element_bytes;
    return is_short ? length : 0;
  }

private:
  int64_t extent(size_t axis) const {
    return static_cast<int64_t>(words_[array_.extent_word(axis)]);
  }
  int64_t stride(size_t axis) const {
    return static_cast<int64_t>(words_[array_.stride_word(axis)]);
  }
  Int128 step(size_t axis) const { return std::max(Int128{stride(axis)}, -Int128{stride(axis)}); }

  const Array& array_;
  std::span<const uint64_t> words_;
  Int128 low_;
  Int128 high_;
  Int128 size_ = 1;
  int64_t longest_ = 0;
};

bool is_apart(const Array& written, const std::vector<Array>& all,
              std::span<const uint64_t> words) {
  const Launched launched(written, words);
  return !launched.may_overlap_itself() && std::ranges::none_of(all, [&](const Array& other) {
    return &other != &written && launched.overlaps({other, words});
  });
}

/// An array gets copies if there are likely to be more atomics than elements to clear and merge.
uint16_t choose_private_arrays(const std::vector<Array>& arrays, const LaunchShape& shape,
                               std::span<const uint64_t> words) {
  // A loop over some other array may make many atomics in each thread.
  Int128 work = Int128{volume(shape.grid)} * volume(shape.block);
  for (const Array& array : arrays)
    if (!array.reduction) work = std::max(work, Launched(array, words).size());
  if (work < min_private_work) return 0;
  const int64_t threads =
      std::min<int64_t>(runtime::ThreadPool::shared().threads(), volume(shape.grid));
  Int128 room = std::min(max_private_bytes_per_thread, max_private_bytes / threads);
  uint16_t chosen = 0;
  for (size_t at = 0; at < std::min<size_t>(arrays.size(), LaunchFacts::max_described); ++at) {
    const Launched array(arrays[at], words);
    const Int128 atomics = arrays[at].atomics_each_thread * work;
    if (!arrays[at].reduction || !array.lies_on_elements() || array.span_bytes() > room ||
        array.span_bytes() / arrays[at].element_bytes * threads > atomics)
      continue;
    room -= array.span_bytes();
    chosen |= 1U << at;
  }
  return chosen;
}

Reduction reduction_of(ir::AtomicKind kind) {
  switch (kind) {
  case ir::AtomicKind::And: return Reduction::And;
  case ir::AtomicKind::Or: return Reduction::Or;
  case ir::AtomicKind::Xor: return Reduction::Xor;
  case ir::AtomicKind::Max: return Reduction::Max;
  case ir::AtomicKind::Min: return Reduction::Min;
  default: return Reduction::Add;
  }
}

LaunchFacts common_facts(const TypedCode& kernel, const LaunchShape& shape,
                         std::span<const uint64_t> words) {
  const auto& [arrays, numbers] = kernel.arguments;
  // What a polling loop waits for may come from the host, or from another launch.
  LaunchFacts facts{.is_small = true, .is_apart = !kernel.facts.has(ir::trait::polls)};
  for (const int axis : {0, 1, 2})
    facts.is_small &= shape.grid.at(axis) * shape.block.at(axis) <= LaunchFacts::small_limit;
  for (size_t at = 0; at < arrays.size(); ++at) {
    const Launched array(arrays[at], words);
    facts.is_small &= array.is_small();
    if (arrays[at].is_written) facts.is_apart &= is_apart(arrays[at], arrays, words);
    if (const int64_t length = array.short_extent(); length > 0 && at < LaunchFacts::max_described)
      facts.set_short_extent(at, length);
  }
  for (size_t at = 0; at < std::min<size_t>(numbers.size(), LaunchFacts::max_described); ++at) {
    const Int128 number = wrap_to(numbers[at].dtype, words[numbers[at].word]);
    if (number >= 0 && number <= LaunchFacts::small_limit) facts.small_numbers |= 1U << at;
  }
  return facts;
}

} // namespace

PrivateArrays private_arrays_of(const TypedCode& kernel, const LaunchFacts& facts) {
  if (facts.private_arrays == 0) return {};
  PrivateArrays found{.argument_words = kernel.function->parameters().size()};
  const std::vector<Array>& arrays = kernel.arguments.arrays;
  for (size_t at = 0; at < arrays.size(); ++at)
    if (const Array& array = arrays[at]; facts.is_private(at) && array.reduction)
      found.arrays.push_back({array.word, array.rank, array.dtype, reduction_of(*array.reduction)});
  return found;
}

LaunchFacts find_cpu_launch_facts(const TypedCode& kernel, const LaunchShape& shape,
                                  std::span<const uint64_t> words) {
  const std::vector<Array>& arrays = kernel.arguments.arrays;
  LaunchFacts facts = common_facts(kernel, shape, words);
  const auto is_reduced = [](const Array& array) { return array.reduction.has_value(); };
  if (facts.is_apart && kernel.facts.has_independent_blocks() &&
      std::ranges::any_of(arrays, is_reduced))
    facts.private_arrays = choose_private_arrays(arrays, shape, words);
  return facts;
}

LaunchFacts find_gpu_launch_facts(const TypedCode& kernel, const LaunchShape& shape,
                                  std::span<const uint64_t> words, bool is_resident) {
  const std::vector<Array>& arrays = kernel.arguments.arrays;
  LaunchFacts facts = common_facts(kernel, shape, words);
  facts.is_dense = true;
  facts.is_resident = is_resident;
  for (size_t at = 0; at < arrays.size(); ++at) {
    const Launched array(arrays[at], words);
    facts.is_small &= array.has_small_strides();
    facts.is_dense &= arrays[at].rank < 2 || array.is_dense();
    if (arrays[at].may_move_in_runs && at < LaunchFacts::max_described && array.is_aligned())
      facts.aligned_arrays |= 1U << at;
  }
  return facts;
}

} // namespace ws::compiler
