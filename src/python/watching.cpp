#include "python/watching.h"

#include "python/compiling.h"
#include "python/describe_findings.h"
#include "python/placement.h"
#include "runtime/watch/pending_accesses.h"
#include "runtime/watch/watcher.h"
#include "support/text.h"
#include "xla/handler.h"

#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>

namespace ws::python {
namespace {

using compiler::Specialization;
using runtime::StreamOrder;
using runtime::WatchedArray;

// The Python side keeps these alive.
nb::handle process_watch;
thread_local nb::handle thread_watch;
/// XLA runs kernels on threads of its own.
nb::handle xla_watch;

thread_local const runtime::Watcher* running_watcher = nullptr;

/// By the digests of their modules. Like that code, they stay for good.
std::map<std::string, std::shared_ptr<Specialization>, std::less<>>& xla_kernels() {
  static auto* const known =
      new std::map<std::string, std::shared_ptr<Specialization>, std::less<>>;
  return *known;
}

uintptr_t address_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

/// Adds an access to those that the buffer may not yet have had, and what it races with to `found`.
void find_stream_races(runtime::Buffer& buffer, const runtime::Stream& stream,
                       const StreamOrder::Work& work, EventKind kind, nb::handle deed,
                       const std::vector<runtime::Span>& spans, nb::list& found) {
  if (!buffer.pending_accesses)
    buffer.pending_accesses = std::make_shared<runtime::PendingAccesses>();
  const nb::tuple party =
      nb::make_tuple(deed, nb::none(), nb::none(), nb::none(), address_of(stream.handle()));
  const auto access = std::make_shared<const runtime::StreamAccess>(work, kind, shared(party));
  for (const runtime::StreamRace& race :
       buffer.pending_accesses->add(access, spans, stream.handle())) {
    nb::dict finding;
    finding["problem"] = "streams";
    finding["parties"] =
        nb::make_tuple(*static_cast<const nb::object*>(race.earlier->description.get()), party);
    finding["byte_offset"] =
        buffer.memory() ? nb::cast(race.address - address_of(buffer.memory())) : nb::none();
    found.append(finding);
  }
}

/// One launch under a Watch.
class WatchedLaunch {
public:
  WatchedLaunch(Specialization& typed, const LaunchShape& shape, const runtime::Stream& stream,
                nb::handle watch)
      : options{!watch.attr("checker").is_none(), !watch.attr("profile").is_none(),
                nb::cast<size_t>(watch.attr("memory_limit"))},
        shape_(shape), stream_(stream), watch_(nb::borrow(watch)) {
    const cpu::Instrumentation wanted{options.checks, options.profiles,
                                      nb::cast<bool>(watch.attr("negative_indices"))};
    const auto variant = std::make_shared<const compiler::WatchedKernel*>();
    compile_without_gil(typed.code, [variant, wanted, own = typed.shared_from_this(),
                                     device = &stream.device(), block = shape.block] {
      *variant = &own->watched_variant(*device, block, wanted);
    });
    kernel_ = *variant;
    shape_.runs_blocks_in_turn = true;
    shape_.is_interrupted = [] {
      // A signal handler may make a launch of its own.
      const runtime::Watcher* own = running_watcher;
      const bool stops = own->is_stuck() || is_interrupted();
      running_watcher = own;
      return stops;
    };
  }

  const runtime::WatchOptions options;

  void run(std::span<const uint64_t> arguments, std::vector<WatchedArray> arrays) {
    runtime::Watcher watcher(kernel_->instrumentation.plan, shape_, std::move(arrays), options);
    std::vector<uint64_t> words(arguments.begin(), arguments.end());
    words.push_back(reinterpret_cast<uint64_t>(static_cast<EventReceiver*>(&watcher)));
    try {
      runtime::Staging none;
      running_watcher = &watcher;
      launch_and_print(*kernel_->code, shape_, words, stream_, none);
    } catch (const loader::KernelFault&) {
      // What was found may well be its cause, so that comes first.
      fault_ = std::current_exception();
    } catch (const Interrupted&) { // NOLINT(bugprone-empty-catch): it was stuck, and has findings
    }
    watcher.finish();
    for (const runtime::Finding& finding : watcher.findings())
      findings_.append(describer().finding(finding));
    for (size_t site = 0; site < watcher.tallies().size(); ++site) {
      const runtime::Tally& tally = watcher.tallies()[site];
      if (tally.runs + tally.global_requests + tally.shared_requests > 0)
        tallies_.append(describer().tally(site, tally));
    }
    resident_bytes_ = watcher.resident_bytes();
  }

  void add_stream_races(runtime::Buffer& buffer, const StreamOrder::Work& work,
                        runtime::Footprint& footprint) {
    for (const auto& [site, spans] : footprint.take())
      find_stream_races(buffer, stream_, work, kernel_->instrumentation.plan.sites[site].kind,
                        describer().deed(site), spans, findings_);
  }

  void report() const {
    watch_.attr("receive")(findings_, tallies_, resident_bytes_);
    if (fault_) std::rethrow_exception(fault_);
  }

private:
  Describer describer() const { return {kernel_->instrumentation, shape_}; }

  LaunchShape shape_;
  const runtime::Stream& stream_;
  nb::object watch_;
  const compiler::WatchedKernel* kernel_ = nullptr;
  nb::list findings_;
  nb::list tallies_;
  size_t resident_bytes_ = 0;
  std::exception_ptr fault_;
};

bool run_for_xla(const xla_ffi::Intercepted& call, nb::handle watch) {
  const auto known = xla_kernels().find(call.digest);
  if (call.stream.device().is_gpu() || known == xla_kernels().end()) {
    watch.attr("pass_over")(call.stream.device().is_gpu()
                                ? "a kernel that JAX runs on a GPU"
                                : "a kernel from an exported JAX function");
    return false;
  }
  WatchedLaunch launch(*known->second, call.shape, call.stream, watch);
  std::vector<WatchedArray> arrays;
  std::vector<runtime::WrittenBytes> written(call.arrays.size());
  for (size_t at = 0; at < call.arrays.size(); ++at) {
    const xla_ffi::Intercepted::Array& array = call.arrays[at];
    const bool is_followed = array.is_blank && launch.options.checks;
    if (is_followed) written[at].reset(array.first, array.bytes);
    arrays.push_back({array.word, array.first, array.first + array.bytes, array.first,
                      is_followed ? &written[at] : nullptr});
  }
  launch.run(call.words, arrays);
  launch.report();
  for (size_t at = 0; at < call.arrays.size(); ++at) {
    if (written[at].has_all()) continue;
    const xla_ffi::Intercepted::Array& array = call.arrays[at];
    size_t first = 0;
    while (written[at].has(array.first + first, array.element_bytes)) first += array.element_bytes;
    watch.attr("note_unwritten_output")(known->second->code.function->name(),
                                        first / array.element_bytes);
  }
  return true;
}

bool intercept(const xla_ffi::Intercepted& call) {
  const HeldGil held;
  try {
    return xla_watch && run_for_xla(call, nb::borrow(xla_watch));
  } catch (const nb::python_error& error) {
    throw std::runtime_error(
        concat(text_of(error.type().attr("__name__")), ": ", text_of(error.value())));
  }
}

/// The findings of one end of a copy, on a stream other than the default one.
nb::list check_copy(const runtime::Stream& stream, runtime::Buffer& buffer, uintptr_t first,
                    size_t bytes, bool writes, nb::handle deed) {
  nb::list found;
  find_stream_races(buffer, stream, StreamOrder::of_cpu().submit(stream.handle()),
                    writes ? EventKind::Store : EventKind::Load, deed, {{first, first + bytes}},
                    found);
  return found;
}

/// A byte for each of these that is 1 if it has been written; or None, if all count as written.
nb::object written_among(runtime::Buffer& buffer, uintptr_t first, size_t bytes) {
  const runtime::WrittenBytes* written = buffer.written_bytes();
  if (!written || written->has(first, bytes)) return nb::none();
  std::string marks(bytes, 0);
  for (size_t at = 0; at < bytes; ++at) marks[at] = written->has(first + at, 1) ? 1 : 0;
  return nb::bytes(marks.data(), marks.size());
}

} // namespace

nb::handle current_watch() { return thread_watch ? thread_watch : process_watch; }

void run_watched(Specialization& typed, const LaunchShape& shape, PackedArguments& arguments,
                 const runtime::Stream& stream, nb::handle watch) {
  if (stream.device().is_gpu())
    throw LaunchError(concat("checking and profiling run on the CPU, but this launch is on ",
                             stream.device().label(), ". Make its arrays on the CPU"));
  WatchedLaunch launch(typed, shape, stream, watch);
  const bool checks = launch.options.checks;
  if (!checks) note_use_on_cpu(arguments, stream);
  // The default stream's work is in order with all other.
  const bool may_overlap = checks && !stream.is_default();
  const StreamOrder::Work work =
      may_overlap ? StreamOrder::of_cpu().submit(stream.handle()) : StreamOrder::Work{};
  std::map<runtime::Buffer*, runtime::Footprint> footprints;
  std::vector<WatchedArray> arrays;
  bool waits = typed.options.debug;
  for (const ArrayArgument& array : arguments.arrays()) {
    runtime::Buffer* buffer = array.buffer;
    if (buffer) buffer->use_on(stream);
    waits |= !buffer;
    arrays.push_back({array.word, address_of(array.bytes.first), address_of(array.bytes.end),
                      address_of(buffer && buffer->memory() ? buffer->memory() : array.bytes.first),
                      buffer && checks ? buffer->written_bytes() : nullptr,
                      buffer && may_overlap ? &footprints[buffer] : nullptr});
  }
  launch.run(arguments.words(), std::move(arrays));
  for (auto& [buffer, footprint] : footprints) launch.add_stream_races(*buffer, work, footprint);
  // So would the host on a GPU, for its arrays or for a fault.
  if (waits) stream.synchronize();
  launch.report();
}

void bind_watching(nb::module_& module) {
  const auto or_null = [](nb::handle watch) { return watch.is_none() ? nb::handle() : watch; };
  module.def("watch_process", [](nb::handle watch) { process_watch = watch; });
  module.def(
      "watch_thread", [or_null](nb::handle watch) { thread_watch = or_null(watch); },
      nb::arg().none());
  module.def(
      "watch_xla",
      [or_null](nb::handle watch) {
        xla_watch = or_null(watch);
        xla_ffi::intercept_with(xla_watch ? intercept : nullptr);
      },
      nb::arg().none());
  module.def("current_watch",
             [] { return current_watch() ? nb::borrow(current_watch()) : nb::none(); });
  module.def("note_xla_kernel", [](const std::string& digest, Specialization& typed) {
    xla_kernels().try_emplace(digest, typed.shared_from_this());
  });
  module.def("check_copy", check_copy);
  module.def("written_among", written_among);
}

} // namespace ws::python
