#include "runtime/staging.h"

#include <algorithm>

namespace ws::runtime {

void Staging::add(uint64_t& address, ByteRange range, bool writable, Direction direction) {
  if (range.size() > 0) arrays_.push_back({&address, range, writable, direction});
}

void Staging::upload(const Stream& stream) {
  std::ranges::sort(arrays_, {}, [](const Array& array) { return array.range.first; });
  for (auto group = arrays_.begin(); group != arrays_.end();) {
    ByteRange merged = group->range;
    auto end = group;
    for (; end != arrays_.end() && end->range.first < merged.end; ++end)
      merged.end = std::max(merged.end, end->range.end);

    const size_t padding = reinterpret_cast<uintptr_t>(merged.first) % 16;
    copies_.push_back(std::make_unique<Buffer>(stream, padding + merged.size()));
    char* copy = static_cast<char*>(copies_.back()->memory()) + padding;
    stream.copy(copy, merged.first, merged.size(), group->direction);
    for (; group != end; ++group) {
      group->offset = copy - merged.first;
      *group->address += group->offset;
    }
  }
}

void Staging::download(const Stream& stream) const {
  for (const Array& array : arrays_)
    if (array.writable)
      stream.copy(array.range.first, array.range.first + array.offset, array.range.size(),
                  Direction::ToHost);
  stream.synchronize();
}

} // namespace ws::runtime
