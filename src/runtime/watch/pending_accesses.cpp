#include "runtime/watch/pending_accesses.h"

#include <algorithm>

namespace ws::runtime {

void PendingAccesses::Layer::overwrite(Span span,
                                       const std::shared_ptr<const StreamAccess>& access) {
  const auto cut_at = [&](uintptr_t address) {
    const auto after = pieces.lower_bound(address);
    if (after == pieces.begin() || std::prev(after)->second.end <= address) return after;
    Piece& whole = std::prev(after)->second;
    const auto rest = pieces.emplace_hint(after, address, whole);
    whole.end = address;
    return rest;
  };
  const auto end = cut_at(span.end);
  pieces.emplace_hint(pieces.erase(cut_at(span.first), end), span.first, Piece{span.end, access});
}

void PendingAccesses::Layer::find_races(Span span, Handle stream,
                                        std::vector<StreamRace>& races) const {
  auto piece = pieces.upper_bound(span.first);
  if (piece != pieces.begin() && std::prev(piece)->second.end > span.first) --piece;
  for (; piece != pieces.end() && piece->first < span.end; ++piece)
    if (const auto& earlier = piece->second.access;
        std::ranges::count(races, earlier, &StreamRace::earlier) == 0 &&
        !StreamOrder::of_cpu().follows(stream, earlier->work))
      races.push_back({earlier, std::max(piece->first, span.first)});
}

std::vector<StreamRace> PendingAccesses::add(const std::shared_ptr<const StreamAccess>& access,
                                             const std::vector<Span>& spans, Handle stream) {
  StreamOrder& order = StreamOrder::of_cpu();
  std::erase_if(layers_, [&](const auto& entry) { return order.is_finished(entry.second.last); });
  std::vector<StreamRace> races;
  for (const auto& [key, layer] : layers_) {
    const bool conflicts = key.second != access->kind || access->kind == EventKind::Store;
    if (!conflicts || order.follows(stream, layer.last)) continue;
    for (const Span span : spans) layer.find_races(span, stream, races);
  }
  Layer& own = layers_[{access->work.queue, access->kind}];
  own.last = access->work;
  for (const Span span : spans) own.overwrite(span, access);
  return races;
}

} // namespace ws::runtime
