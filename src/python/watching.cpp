#include "python/watching.h"

#include "python/compiling.h"
#include "python/placement.h"
#include "runtime/watch/watcher.h"
#include "support/text.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace ws::python {
namespace {

// The Python side keeps these alive.
nb::handle process_watch;
thread_local nb::handle thread_watch;

std::vector<runtime::WatchedArray> watched_arrays(const PackedArguments& arguments, bool checks) {
  std::vector<runtime::WatchedArray> arrays;
  for (const ArrayArgument& array : arguments.arrays()) {
    const auto address = [](const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); };
    const bool is_allocated = array.buffer && array.buffer->memory();
    if (array.buffer && !checks && array.writable)
      array.buffer->note_written(array.bytes.first, array.bytes.size());
    arrays.push_back({array.word, address(array.bytes.first), address(array.bytes.end),
                      address(is_allocated ? array.buffer->memory() : array.bytes.first),
                      array.buffer && checks ? array.buffer->written_bytes() : nullptr});
  }
  return arrays;
}

/// Outermost first: the file, the line, the function, and the first line and lines of its source.
nb::list call_chain(const Location& location) {
  if (!location) return {};
  nb::list chain = call_chain(location->caller);
  const Source& source = *location->source;
  chain.append(nb::make_tuple(source.path, location->line, source.function, source.first_line,
                              source.lines));
  return chain;
}

runtime::WatchOptions options_of(nb::handle watch) {
  return {!watch.attr("checker").is_none(), !watch.attr("profile").is_none(),
          nb::cast<size_t>(watch.attr("memory_limit"))};
}

class Describer {
public:
  Describer(const cpu::Instrumentation& kernel, const LaunchShape& shape)
      : kernel_(kernel), shape_(shape) {}

  nb::dict finding(const runtime::Finding& found) const {
    constexpr std::array kinds{
        "different barriers", "outside own mask", "missed warp call", "absent value", "race",
        "same value",         "uninitialized"};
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

  nb::tuple tally(size_t site, const runtime::Tally& counted) const {
    return nb::make_tuple(call_chain(kernel_.locations[site]), counted.runs, counted.active_lanes,
                          counted.float64_operations, counted.global_requests, counted.sectors,
                          counted.ideal_sectors, counted.shared_requests, counted.bank_ways,
                          counted.worst_bank_ways);
  }

private:
  static nb::tuple position(int64_t number, const Dim3& extents) {
    return nb::make_tuple(number % extents[0], number / extents[0] % extents[1],
                          number / extents[0] / extents[1]);
  }

  static const char* action_of(EventKind kind) {
    switch (kind) {
    case EventKind::Load: return "read";
    case EventKind::Store: return "write";
    case EventKind::Atomic: return "atomic";
    case EventKind::ClaimStorage:
    case EventKind::LeaveStorage: return "storage";
    case EventKind::BarrierArrive: return "barrier";
    case EventKind::WarpArrive: return "warp call";
    default: return "use";
    }
  }

  nb::tuple party(const runtime::Party& who) const {
    const auto site = static_cast<size_t>(who.site.value_or(0));
    return nb::make_tuple(action_of(kernel_.plan.sites[site].kind), kernel_.arrays[site],
                          position(who.thread, shape_.block), position(who.block, shape_.grid),
                          who.thread / warp_size, call_chain(kernel_.locations[site]));
  }

  const cpu::Instrumentation& kernel_;
  const LaunchShape& shape_;
};

} // namespace

nb::handle current_watch() { return thread_watch ? thread_watch : process_watch; }

void run_watched(compiler::Specialization& specialization, LaunchShape shape,
                 PackedArguments& arguments, const runtime::Stream& stream, nb::handle watch) {
  runtime::Device& device = stream.device();
  if (device.is_gpu())
    throw LaunchError(concat("checking and profiling run on the CPU, but this launch is on ",
                             device.label(), ". Make its arrays on the CPU"));
  const runtime::WatchOptions options = options_of(watch);
  const auto variant = std::make_shared<const compiler::WatchedKernel*>();
  compile_without_gil(specialization.code, [variant, own = specialization.shared_from_this(),
                                            device = &device, block = shape.block, options] {
    *variant = &own->watched_variant(*device, block, {options.checks, options.profiles});
  });
  const compiler::WatchedKernel& kernel = **variant;
  for (const ArrayArgument& array : arguments.arrays())
    if (array.buffer) array.buffer->use_on(stream);
  runtime::Watcher watcher(kernel.instrumentation.plan, shape,
                           watched_arrays(arguments, options.checks), options);
  std::vector<uint64_t> words(arguments.words().begin(), arguments.words().end());
  words.push_back(reinterpret_cast<uint64_t>(static_cast<EventReceiver*>(&watcher)));
  shape.runs_blocks_in_turn = true;
  std::exception_ptr fault;
  try {
    runtime::Staging none;
    launch_and_print(*kernel.code, shape, words, stream, none);
  } catch (const loader::KernelFault&) {
    // What was found may well be its cause, so that comes first.
    fault = std::current_exception();
  }
  watcher.finish();

  const Describer describe(kernel.instrumentation, shape);
  nb::list findings;
  nb::list tallies;
  for (const runtime::Finding& finding : watcher.findings())
    findings.append(describe.finding(finding));
  for (size_t site = 0; site < watcher.tallies().size(); ++site) {
    const runtime::Tally& tally = watcher.tallies()[site];
    if (tally.runs + tally.global_requests + tally.shared_requests > 0)
      tallies.append(describe.tally(site, tally));
  }
  watch.attr("receive")(findings, tallies, watcher.resident_bytes());
  if (fault) std::rethrow_exception(fault);
}

void bind_watching(nb::module_& module) {
  module.def("watch_process", [](nb::handle watch) { process_watch = watch; });
  module.def(
      "watch_thread",
      [](nb::handle watch) { thread_watch = watch.is_none() ? nb::handle() : watch; },
      nb::arg().none());
}

} // namespace ws::python
