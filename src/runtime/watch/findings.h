#pragma once

#include "abi/events.h"

#include <optional>
#include <unordered_map>

namespace ws::runtime {

/// A thread, at a site if that is known.
struct Party {
  int64_t block = 0;
  int thread = 0;
  std::optional<int> site = {};
};

struct Finding {
  enum class Kind : uint8_t {
    DifferentBarriers,
    OutsideOwnMask,
    MissedWarpCall, ///< The second thread is in the first's mask.
    AbsentValue,    ///< The first thread's shuffle read `lane`, and the second used that.
    Race,
    SameValueStores,
    UninitializedRead,
    NegativeIndex,
  };

  Kind kind;
  Party first;
  std::optional<Party> second = {};
  uint32_t mask = 0;
  int lane = 0;
  /// For memory: what the last thread accessed.
  std::optional<MemoryRoot::Space> space = {};
  std::vector<int64_t> index = {};
  int64_t byte_offset = 0;
  int64_t count = 1;

  bool is_fault() const { return kind != Kind::SameValueStores && kind != Kind::NegativeIndex; }
};

/// Keeps the first of each kind for each pair of sites, and counts the rest.
class Findings {
public:
  template <typename Make>
  void add(Finding::Kind kind, int first_site, int second_site, const Make& make) {
    const uint64_t key =
        (static_cast<uint64_t>(kind) * max_event_sites + first_site) * max_event_sites +
        second_site;
    const auto [entry, is_new] = positions_.try_emplace(key, all.size());
    if (is_new) all.push_back(make());
    else ++all[entry->second].count;
  }

  void add(const Finding& finding) {
    add(finding.kind, finding.first.site.value_or(0),
        finding.second ? finding.second->site.value_or(0) : 0, [&] { return finding; });
  }

  std::vector<Finding> all;

private:
  std::unordered_map<uint64_t, size_t> positions_;
};

} // namespace ws::runtime
