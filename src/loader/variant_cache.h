#pragma once

#include "runtime/device.h"

#include <atomic>
#include <memory>
#include <unistd.h>
#include <utility>

namespace ws::loader {

/// What a variant of a kernel is made for.
struct VariantKey {
  const runtime::Device* device;
  Dim3 block = {}; ///< It only counts if the fit is exact.
  BlockFit fit = BlockFit::Exact;
  uint64_t flags = 0; ///< Whatever else the cache's owner tells variants apart by.

  bool operator==(const VariantKey& other) const {
    return device == other.device && fit == other.fit && flags == other.flags &&
           (fit != BlockFit::Exact || block == other.block);
  }
};

/// The loaded variants of one typed kernel, for any number of threads. Each is made once, and lasts
/// as long as the cache. There is no lock, so a launch pays for none, and a fork leaves none held.
template <typename Variant> class VariantCache {
public:
  VariantCache() = default;
  VariantCache(const VariantCache&) = delete;
  VariantCache& operator=(const VariantCache&) = delete;
  ~VariantCache() {
    for (Entry* entry = newest_; entry;) delete std::exchange(entry, entry->older);
  }

  /// Null unless it is ready.
  const Variant* find(const VariantKey& key) const {
    const Entry* entry = find_from(newest_, key);
    return entry && entry->state == ready ? entry->variant.get() : nullptr;
  }

  /// How many of those that are ready, or on their way, have a key for which `test` holds.
  template <typename Test> size_t count_if(const Test& test) const {
    size_t count = 0;
    for (const Entry* entry = newest_; entry; entry = entry->older)
      count += entry->state != absent && test(entry->key) ? 1 : 0;
    return count;
  }

  /// Calls `make` unless the variant is ready, or waits if another thread is calling it. If that
  /// throws, the next thread tries for itself.
  template <typename Make> const Variant& get(const VariantKey& key, const Make& make) {
    Entry& entry = entry_for(key);
    for (pid_t seen = entry.state; seen != ready; seen = entry.state) {
      if (seen == getpid()) entry.state.wait(seen);
      else if (entry.state.compare_exchange_strong(seen, getpid())) fill(entry, make);
    }
    return *entry.variant;
  }

private:
  static constexpr pid_t absent = 0;
  static constexpr pid_t ready = -1;

  struct Entry {
    VariantKey key;
    Entry* older = nullptr;
    /// While it is being made, the maker's process. A forked child has no such thread to wait for.
    std::atomic<pid_t> state = absent;
    std::unique_ptr<Variant> variant = {};
  };

  static Entry* find_from(Entry* entry, const VariantKey& key) {
    while (entry && entry->key != key) entry = entry->older;
    return entry;
  }

  Entry& entry_for(const VariantKey& key) {
    std::unique_ptr<Entry> fresh;
    for (Entry* newest = newest_;;) {
      if (Entry* known = find_from(newest, key)) return *known;
      if (!fresh) fresh = std::make_unique<Entry>(key);
      fresh->older = newest;
      if (newest_.compare_exchange_strong(newest, fresh.get())) return *fresh.release();
    }
  }

  template <typename Make> static void fill(Entry& entry, const Make& make) {
    const auto announce = [&](pid_t state) {
      entry.state = state;
      entry.state.notify_all();
    };
    try {
      entry.variant = make();
    } catch (...) {
      announce(absent);
      throw;
    }
    announce(ready);
  }

  std::atomic<Entry*> newest_ = nullptr;
};

} // namespace ws::loader
