#pragma once

#include <warpsmith/view.h>

#include <span>

namespace warpsmith {

namespace detail {

WARPSMITH_API std::shared_ptr<void> allocate(Device device, size_t bytes);
WARPSMITH_API void copy(Device device, void* to, const void* from, size_t bytes, bool is_upload);

} // namespace detail

/// A contiguous array that owns its memory. Its copies to and from the host, and its destructor,
/// first wait for the device.
template <typename T, size_t Rank = 1> class Buffer {
public:
  /// Its elements are not initialised.
  Buffer(Device device, const Shape<Rank>& shape)
      : shape_(shape), device_(device),
        memory_(
            detail::allocate(device, sizeof(T) * View<T, Rank>(nullptr, shape, device).size())) {}
  Buffer(Device device, const Shape<Rank>& shape, std::span<const T> elements)
      : Buffer(device, shape) {
    upload(elements);
  }
  Buffer(Buffer&&) noexcept = default;
  Buffer& operator=(Buffer&&) noexcept = default;
  ~Buffer() = default;

  View<T, Rank> view() { return {data(), shape_, device_}; }
  View<const T, Rank> view() const { return {data(), shape_, device_}; }
  // NOLINTBEGIN(google-explicit-constructor)
  operator View<T, Rank>() { return view(); }
  operator View<const T, Rank>() const { return view(); }
  // NOLINTEND(google-explicit-constructor)

  const Shape<Rank>& shape() const { return shape_; }
  int64_t size() const { return view().size(); }

  void upload(std::span<const T> from) {
    detail::copy(device_, data(), from.data(), bytes_of(from), true);
  }
  void download(std::span<T> to) const {
    detail::copy(device_, to.data(), data(), bytes_of(to), false);
  }
  std::vector<T> download() const {
    std::vector<T> elements(size());
    download(elements);
    return elements;
  }

private:
  T* data() const {
    if (!memory_) throw Error("this buffer was moved from");
    return static_cast<T*>(memory_.get());
  }

  size_t bytes_of(std::span<const T> elements) const {
    if (std::ssize(elements) != size())
      throw Error("the buffer has " + std::to_string(size()) + " elements, not " +
                  std::to_string(elements.size()));
    return elements.size_bytes();
  }

  Shape<Rank> shape_;
  Device device_;
  std::shared_ptr<void> memory_;
};

} // namespace warpsmith
