#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

namespace ws::runtime {

struct Span {
  uintptr_t first;
  uintptr_t end;
};

/// The bytes of some memory that each site of one launch has touched.
class Footprint {
public:
  void add(int site, Span span);
  /// Each site's spans are in order, and apart.
  std::unordered_map<int, std::vector<Span>> take();

private:
  struct Spans {
    std::vector<Span> all;
    size_t when_merged = 0;
  };

  std::unordered_map<int, Spans> by_site_;
};

} // namespace ws::runtime
