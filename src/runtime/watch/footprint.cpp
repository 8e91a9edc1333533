#include "runtime/watch/footprint.h"

#include <algorithm>

namespace ws::runtime {
namespace {

constexpr size_t spans_worth_merging = 1024;

void append(std::vector<Span>& spans, Span span) {
  if (spans.empty() || span.first > spans.back().end || span.first < spans.back().first)
    spans.push_back(span);
  else spans.back().end = std::max(spans.back().end, span.end);
}

std::vector<Span> merged(std::vector<Span> spans) {
  std::ranges::sort(spans, {}, &Span::first);
  std::vector<Span> result;
  for (const Span span : spans) append(result, span);
  return result;
}

} // namespace

void Footprint::add(int site, Span span) {
  Spans& own = by_site_[site];
  append(own.all, span);
  if (own.all.size() < 2 * own.when_merged + spans_worth_merging) return;
  own.all = merged(std::move(own.all));
  own.when_merged = own.all.size();
}

std::unordered_map<int, std::vector<Span>> Footprint::take() {
  std::unordered_map<int, std::vector<Span>> result;
  for (auto& [site, own] : by_site_) result[site] = merged(std::move(own.all));
  by_site_.clear();
  return result;
}

} // namespace ws::runtime
