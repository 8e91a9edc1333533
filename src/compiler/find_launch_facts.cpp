#include "compiler/find_launch_facts.h"

#include <algorithm>

namespace ws::compiler {
namespace {

using Array = analysis::ArgumentUse::Array;

/// With fewer, a short last axis is more likely chance than design, and not worth a compilation.
constexpr int64_t min_short_rows = 256;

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

} // namespace

LaunchFacts find_launch_facts(const TypedCode& kernel, const LaunchShape& shape,
                              std::span<const uint64_t> words) {
  const auto& [arrays, numbers] = kernel.arguments;
  LaunchFacts facts{.is_small = true, .is_apart = true};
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

} // namespace ws::compiler
