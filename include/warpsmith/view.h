#pragma once

#include <warpsmith/device.h>

#include <array>
#include <type_traits>

namespace warpsmith {

/// The bits of a float16, and of a bfloat16.
struct Float16 {
  uint16_t bits;
};
struct BFloat16 {
  uint16_t bits;
};

template <size_t Rank> using Shape = std::array<int64_t, Rank>;

/// An array in memory that something else owns. Strides count elements.
template <typename T, size_t Rank = 1> class View {
public:
  /// Contiguous, with the last axis varying fastest.
  View(T* data, const Shape<Rank>& shape, Device device = Device::cpu())
      : View(data, shape, {}, device) {
    int64_t stride = 1;
    for (size_t axis = Rank; axis-- > 0; stride *= shape[axis]) strides_[axis] = stride;
  }

  View(T* data, const Shape<Rank>& shape, const Shape<Rank>& strides, Device device)
      : data_(data), shape_(shape), strides_(strides), device_(device) {
    constexpr int64_t max_size = int64_t{1} << 48;
    int64_t count = 1;
    for (const int64_t extent : shape) {
      if (extent < 0 || (extent > 0 && count > max_size / extent))
        throw Error(
            "an array's extents must not be negative, and it can have at most 2**48 elements");
      count *= extent > 0 ? extent : 1;
    }
  }

  // NOLINTBEGIN(google-explicit-constructor)
  template <typename Writable>
    requires std::is_same_v<T, const Writable>
  View(const View<Writable, Rank>& other)
      : View(other.data(), other.shape(), other.strides(), other.device()) {}

  /// All of a std::vector, a std::array or a std::span, on the CPU.
  template <typename Container>
    requires(Rank == 1) && requires(Container& all) { all.begin(); } &&
            std::is_convertible_v<decltype(std::declval<Container&>().data()), T*>
  View(Container& all) : View(all.data(), {static_cast<int64_t>(all.size())}) {}
  // NOLINTEND(google-explicit-constructor)

  /// An address on its device.
  T* data() const { return data_; }
  const Shape<Rank>& shape() const { return shape_; }
  const Shape<Rank>& strides() const { return strides_; }
  Device device() const { return device_; }

  int64_t size() const {
    int64_t count = 1;
    for (const int64_t extent : shape_) count *= extent;
    return count;
  }

  /// As `first:end` along one axis.
  View slice(size_t axis, int64_t first, int64_t end) const {
    if (axis >= Rank || first < 0 || end < first || end > shape_[axis])
      throw Error("the slice lies outside the array");
    Shape<Rank> shape = shape_;
    shape[axis] = end - first;
    return {data_ + first * strides_[axis], shape, strides_, device_};
  }

  /// With its axes in reverse order.
  View transposed() const {
    View result = *this;
    for (size_t axis = 0; axis < Rank; ++axis) {
      result.shape_[axis] = shape_[Rank - 1 - axis];
      result.strides_[axis] = strides_[Rank - 1 - axis];
    }
    return result;
  }

private:
  T* data_;
  Shape<Rank> shape_;
  Shape<Rank> strides_;
  Device device_;
};

} // namespace warpsmith
