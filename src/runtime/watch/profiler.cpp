#include "runtime/watch/profiler.h"

#include "runtime/watch/lanes.h"

#include <algorithm>

namespace ws::runtime {
namespace {

constexpr int sector_bytes = 32;
constexpr int bank_count = 32;
constexpr int bank_bytes = 4;

/// The different numbers among a warp's.
class Distinct {
public:
  void add(uintptr_t number) {
    if (std::find(numbers_.rend() - count_, numbers_.rend(), number) == numbers_.rend())
      numbers_.at(count_++) = number;
  }
  int count() const { return count_; }
  std::span<const uintptr_t> all() const { return std::span(numbers_).first(count_); }

private:
  std::array<uintptr_t, warp_size> numbers_ = {};
  int count_ = 0;
};

/// Lanes that want the same word share it.
int bank_ways(const Distinct& words) {
  std::array<int, bank_count> demands{};
  for (const uintptr_t word : words.all()) ++demands.at(word % bank_count);
  return std::ranges::max(demands);
}

} // namespace

void tally_line(const WarpEvent& event, const EventSite& site, Tally& tally) {
  ++tally.runs;
  tally.active_lanes += std::popcount(event.lanes);
  tally.float64_operations += int64_t{site.detail} * std::popcount(event.lanes);
}

void tally_access(const WarpEvent& event, const EventSite& site, Regions& regions,
                  Regions::Block& block, Tally& tally) {
  Distinct addresses;
  Distinct sectors;
  // Accesses of 8 bytes are served half a warp at a time.
  std::array<Distinct, 2> words;
  for_each_lane(event.lanes, [&](int lane) {
    const uintptr_t address = event.value(0, lane);
    const Region* region = regions.find(block, event, address);
    if (region && region->is_shared())
      words.at(site.bytes > bank_bytes ? 2 * lane / warp_size : 0).add(address / bank_bytes);
    if (!region || region->space != MemoryRoot::Space::Argument) return;
    addresses.add(address);
    sectors.add(address - (address - region->allocation) % sector_bytes);
  });
  if (sectors.count() > 0) {
    ++tally.global_requests;
    tally.sectors += sectors.count();
    tally.ideal_sectors += (addresses.count() * site.bytes + sector_bytes - 1) / sector_bytes;
  }
  if (const int64_t ways = std::max(bank_ways(words[0]), bank_ways(words[1])); ways > 0) {
    ++tally.shared_requests;
    tally.bank_ways += ways;
    tally.worst_bank_ways = std::max(tally.worst_bank_ways, ways);
  }
}

} // namespace ws::runtime
