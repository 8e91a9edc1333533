#pragma once

#include <warpsmith/packing.h>
#include <warpsmith/view.h>

#include <complex>
#include <cstring>
#include <optional>
#include <span>
#include <tuple>

namespace warpsmith {

/// The extents of a grid or a block.
struct Dim3 {
  int64_t x;
  int64_t y;
  int64_t z;

  template <std::integral X, std::integral Y = int, std::integral Z = int>
  constexpr Dim3(X along_x, Y along_y = 1, Z along_z = 1) // NOLINT(google-explicit-constructor)
      : x(static_cast<int64_t>(along_x)), y(static_cast<int64_t>(along_y)),
        z(static_cast<int64_t>(along_z)) {}
};

/// The first argument of a kernel's function. It runs where its arrays are.
struct Launch {
  Dim3 grid;
  Dim3 block;
  std::optional<Stream> stream = {};
  int64_t shared_bytes = 0;
};

/// What generated headers use. It stays compatible with those of earlier releases.
namespace detail {

struct LinkedKernel;

struct Array {
  const char* name;
  Device device;
  bool is_dense;
  bool must_be_dense;
};

/// A single record, in the host's memory.
struct Record {
  size_t word;
  void* data;
  size_t bytes;
  bool is_written;
};

class Arguments {
public:
  std::vector<uint64_t> words;
  std::vector<Array> arrays;
  std::vector<Record> records;

  template <typename T> Arguments& number(T value) {
    pack_number(words, value);
    return *this;
  }
  template <typename T> Arguments& number(std::complex<T> value) {
    return number(value.real()).number(value.imag());
  }

  /// `layout` is as declared: 'C' or 'F' if the last or the first axis is contiguous, else 'A'.
  template <typename T, size_t Rank>
  Arguments& array(const char* name, View<T, Rank> view, char layout) {
    bool is_dense = true;
    if constexpr (Rank > 0) {
      const size_t axis = layout == 'F' ? 0 : Rank - 1;
      is_dense = view.strides()[axis] == 1 || view.shape()[axis] <= 1;
    }
    arrays.push_back({name, view.device(), is_dense, layout != 'A'});
    pack_array(words, view.data(), view.shape(), view.strides(), sizeof(T));
    return *this;
  }

  template <typename T> Arguments& record(T& value) {
    void* data = const_cast<std::remove_const_t<T>*>(&value);
    records.push_back({words.size(), data, sizeof value, !std::is_const_v<T>});
    pack_array(words, data, {}, {});
    return *this;
  }
};

WARPSMITH_API void launch_with_records(const LinkedKernel& kernel, const char* name,
                                       const Launch& launch, const Arguments& arguments);
/// It never looks at `records`, which programs that were built with earlier headers lack.
WARPSMITH_API void launch(const LinkedKernel& kernel, const char* name, const Launch& launch,
                          const Arguments& arguments);
/// WARPSMITH_DEVICE's device, or else the first that the kernel has code for.
WARPSMITH_API Device best_device(const LinkedKernel& kernel, const char* name);

} // namespace detail

} // namespace warpsmith
