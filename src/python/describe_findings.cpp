#include "python/describe_findings.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace ws::python {
namespace {

/// Outermost first: the file, the line, the function, and the first line and lines of its source.
nb::list call_chain(const Location& location) {
  if (!location) return {};
  nb::list chain = call_chain(location->caller);
  const Source& source = *location->source;
  chain.append(nb::make_tuple(source.path, location->line, source.function, source.first_line,
                              source.lines));
  return chain;
}

nb::tuple position(int64_t number, const Dim3& extents) {
  return nb::make_tuple(number % extents[0], number / extents[0] % extents[1],
                        number / extents[0] / extents[1]);
}

const char* action_of(EventKind kind) {
  switch (kind) {
  case EventKind::Load: return "read";
  case EventKind::Store: return "write";
  case EventKind::Atomic: return "atomic";
  case EventKind::ClaimStorage:
  case EventKind::LeaveStorage: return "storage";
  case EventKind::BarrierArrive: return "barrier";
  case EventKind::WarpArrive: return "warp call";
  case EventKind::NegativeIndex: return "index";
  default: return "use";
  }
}

} // namespace

nb::dict Describer::finding(const runtime::Finding& found) const {
  constexpr std::array kinds{
      "different barriers", "outside own mask", "missed warp call", "absent value", "race",
      "same value",         "uninitialized",    "negative index"};
  constexpr std::array spaces{"global", "shared", "shared", "local"};
  nb::list parties;
  parties.append(party(found.first));
  if (found.second) parties.append(party(*found.second));
  nb::dict result;
  result["problem"] = kinds.at(static_cast<size_t>(found.kind));
  result["parties"] = parties;
  result["space"] = found.space ? spaces.at(static_cast<size_t>(*found.space)) : "";
  result["index"] = found.index;
  result["byte_offset"] = found.byte_offset;
  result["mask"] = found.mask;
  result["lane"] = found.lane;
  result["count"] = found.count;
  return result;
}

nb::tuple Describer::tally(size_t site, const runtime::Tally& counted) const {
  return nb::make_tuple(call_chain(kernel_.locations[site]), counted.runs, counted.active_lanes,
                        counted.float64_operations, counted.global_requests, counted.sectors,
                        counted.ideal_sectors, counted.shared_requests, counted.bank_ways,
                        counted.worst_bank_ways);
}

nb::tuple Describer::deed(size_t site) const {
  return nb::make_tuple(action_of(kernel_.plan.sites[site].kind), kernel_.arrays[site],
                        call_chain(kernel_.locations[site]));
}

nb::tuple Describer::party(const runtime::Party& who) const {
  return nb::make_tuple(deed(who.site.value_or(0)), position(who.thread, shape_.block),
                        position(who.block, shape_.grid), who.thread / warp_size);
}

} // namespace ws::python
