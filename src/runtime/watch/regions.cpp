#include "runtime/watch/regions.h"

#include <algorithm>

namespace ws::runtime {

using Space = MemoryRoot::Space;

namespace {

/// Room for the part of a granule before a region.
constexpr size_t slack = 8;
/// A launch with fewer for each thread is likely to touch all of an array.
constexpr double usual_bytes_of_a_thread = 1024;

} // namespace

Regions::Regions(const EventPlan& plan, const LaunchShape& shape, std::vector<WatchedArray> arrays)
    : plan_(plan), shape_(shape), by_root_(plan.roots.size()) {
  std::ranges::sort(arrays, {}, &WatchedArray::first);
  for (const WatchedArray& array : arrays) {
    const auto root = std::ranges::find_if(plan.roots, [&](const MemoryRoot& x) {
      return x.space == Space::Argument && x.word == array.word;
    });
    if (root == plan.roots.end() || array.first == array.end) continue;
    if (arguments_.empty() || !arguments_.back().contains(array.first))
      arguments_.push_back({.first = array.first,
                            .allocation = array.allocation,
                            .written = array.written,
                            .footprint = array.footprint});
    Region& region = *(by_root_[root - plan.roots.begin()] = &arguments_.back());
    region.bytes = std::max(region.bytes, array.end - region.first);
    region.is_written |= root->is_written;
    region.granule = std::min(region.granule, root->granule);
    if (region.written != array.written) region.written = nullptr;
  }
}

size_t Regions::bytes_of(const MemoryRoot& root) const {
  return root.space == Space::DynamicShared ? shape_.dynamic_shared_bytes : root.bytes;
}

size_t Regions::shadow_bytes(int64_t blocks) const {
  size_t total = 0;
  for (const Region& region : arguments_)
    if (region.is_written) total += Shadow::bytes_for(region.bytes + slack, region.granule);
  for (const MemoryRoot& root : plan_.roots) {
    if (root.space == Space::Local) total += blocks * volume(shape_.block) * (root.bytes / 8 + 1);
    else if (root.space != Space::Argument)
      total += blocks * Shadow::bytes_for(bytes_of(root) + slack, root.granule);
  }
  return total;
}

void Regions::add_shadows() {
  has_shadows_ = true;
  const double threads =
      static_cast<double>(volume(shape_.grid)) * static_cast<double>(volume(shape_.block));
  for (Region& region : arguments_) {
    if (!region.is_written) continue;
    region.shadow =
        std::make_unique<Shadow>(region.bytes + slack, region.granule, plan_.orders_finely);
    if (static_cast<double>(region.bytes) <= threads * usual_bytes_of_a_thread)
      region.shadow->expect_full_use();
  }
}

size_t Regions::resident_bytes(const Block& block) const {
  size_t total = 0;
  const auto add = [&](const Region& region) {
    total += region.shadow ? region.shadow->resident_bytes() : 0;
  };
  std::ranges::for_each(arguments_, add);
  std::ranges::for_each(block.by_root, add);
  return total;
}

void Regions::declare(Block& block, const WarpEvent& event) {
  const auto number = static_cast<size_t>(plan_.sites[event.site].detail);
  const MemoryRoot& root = plan_.roots[number];
  const bool is_local = root.space == Space::Local;
  if (!is_local && event.warp > 0) return;
  if (is_local && std::ssize(block.by_warp) <= event.warp) block.by_warp.resize(event.warp + 1);
  std::vector<Region>& all = is_local ? block.by_warp[event.warp] : block.by_root;
  all.resize(plan_.roots.size());

  Region& region = all[number];
  region.space = root.space;
  region.granule = root.granule;
  region.first = region.allocation = event.value(0, 0);
  region.bytes = bytes_of(root);
  // Lanes' local arrays are interleaved, or else follow each other.
  if (is_local)
    region.bytes = warp_size * std::max<size_t>(root.bytes, event.value(0, 1) - region.first);
  if (!has_shadows_) return;
  region.own_written.reset(region.first, region.bytes);
  region.written = &region.own_written;
  if (!is_local && !region.shadow)
    region.shadow =
        std::make_unique<Shadow>(region.bytes + slack, root.granule, plan_.orders_finely);
}

Region* Regions::find(Block& block, const WarpEvent& event, uintptr_t address) {
  for (const int number : plan_.sites[event.site].roots) {
    Region* region = of_root(block, event.warp, number);
    if (region && region->contains(address)) return region;
  }
  return nullptr;
}

} // namespace ws::runtime
