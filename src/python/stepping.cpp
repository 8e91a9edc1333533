#include "python/stepping.h"

#include "python/captures.h"
#include "python/placement.h"
#include "python/watching.h"
#include "runtime/devices.h"
#include "runtime/watch/stepper.h"
#include "support/text.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace ws::python {
namespace {

using compiler::Specialization;
using frontend::Shown;
using runtime::Stepper;

bool is_pdbs(nb::handle hook) {
  return nb::hasattr(nb::getattr(hook, "__self__", nb::none()), "stoplineno");
}

/// From Python 3.14 on, pdb listens through `sys.monitoring`, and only the frames have its hook.
nb::object hook_in_frames() {
  for (nb::object frame = nb::borrow(reinterpret_cast<PyObject*>(PyEval_GetFrame()));
       frame && !frame.is_none(); frame = frame.attr("f_back"))
    if (nb::object hook = frame.attr("f_trace"); is_pdbs(hook)) return hook;
  return nb::none();
}

/// Gives `setter` the value `off` while `work` runs, and `on` afterwards.
template <typename Setter, typename Work>
nb::object while_off(const Setter& setter, nb::handle off, nb::handle on, const Work& work) {
  setter(off);
  try {
    nb::object result = work();
    setter(on);
    return result;
  } catch (...) {
    setter(on);
    throw;
  }
}

/// Runs our own Python code where pdb does not step into it. Editors leave libraries out by
/// themselves, and some complain if their hook is touched.
template <typename Work> nb::object untraced(const Work& work) {
  const nb::module_ sys = nb::module_::import_("sys");
  nb::object hook = sys.attr("gettrace")();
  const auto run = [&] { return work(hook); };
  if (is_pdbs(hook)) return while_off(sys.attr("settrace"), nb::none(), hook, run);

  const nb::object monitoring = nb::getattr(sys, "monitoring", nb::none());
  if (monitoring.is_none()) return run();
  const nb::object tool = monitoring.attr("DEBUGGER_ID");
  if (!monitoring.attr("get_tool")(tool).equal(nb::str("bdbtracer"))) return run();
  hook = hook_in_frames();
  return while_off([&](nb::handle events) { monitoring.attr("set_events")(tool, events); },
                   nb::int_(0), monitoring.attr("get_events")(tool), run);
}

/// Calls what `advance` hands out, until that gives a bool. It is not written in Python, so that
/// it leaves no frame between a kernel's.
nb::object drive(nb::handle advance) {
  while (true) {
    nb::object next = untraced(advance);
    if (PyBool_Check(next.ptr())) return next;
    next();
  }
}

/// What `np.dtype` takes.
nb::object dtype_of(const ElementType& type) {
  const Composite* composite = type.composite;
  if (!composite) return nb::cast(std::string(name_of(type.dtype)));
  using enum Composite::Kind;
  if (composite->is_time())
    return nb::cast(concat(composite->kind == Date ? "M8" : "m8",
                           composite->unit.empty() ? "" : "[" + composite->unit + "]"));
  if (composite->kind == Text) return nb::cast(concat("U", composite->bytes / 4));
  if (composite->kind == Bytes) return nb::cast(concat("S", composite->bytes));
  nb::dict record;
  for (const char* key : {"names", "formats", "offsets"}) record[key] = nb::list();
  for (const Field& field : composite->fields) {
    record["names"].attr("append")(field.name);
    record["formats"].attr("append")(
        nb::make_tuple(dtype_of(field.type), nb::tuple(nb::cast(field.shape))));
    record["offsets"].attr("append")(field.offset);
  }
  record["itemsize"] = composite->bytes;
  return record;
}

/// See warpsmith/_debugging/_variables.py.
nb::tuple described(const Shown& shown) {
  nb::list elements;
  for (const Shown& element : shown.elements) elements.append(described(element));
  const Composite* named = shown.type.composite;
  switch (shown.kind) {
  case Shown::Kind::String: return nb::make_tuple("string", shown.text);
  case Shown::Kind::Described: return nb::make_tuple("described", shown.text);
  case Shown::Kind::Number:
    return nb::make_tuple("number", dtype_of(shown.type), dtype_of({shown.held}));
  case Shown::Kind::Array:
    return nb::make_tuple("array", dtype_of(shown.type), shown.rank, shown.is_writable);
  case Shown::Kind::Tuple:
    return nb::make_tuple("tuple", elements, named ? named->name : "",
                          named ? nb::object(dtype_of(shown.type)["names"]) : nb::none());
  case Shown::Kind::MaybeNone: return nb::make_tuple("maybe", elements[0]);
  default: return nb::make_tuple("none");
  }
}

/// Gives the Specialization, its sites, and the functions that it is made of.
nb::tuple typed_for_stepping(nb::handle self, Specialization& typed, const nb::tuple& given,
                             nb::handle named) {
  const auto& kernel = nb::cast<const Kernel&>(self);
  // It must see the globals as the kernel did.
  const nb::object frozen = self.attr("_captured_by")(typed.shared_from_this()).attr("names");
  Captures captures(nb::cast<nb::dict>(frozen.attr("copy")()));
  const PackedArguments packed = kernel.pack(self, given, named, nullptr);
  std::vector<frontend::StepSite> steps;
  frontend::Request request = kernel.request_for(packed, captures);
  request.steps = &steps;
  compiler::Options options = typed.options;
  options.optimize = false;
  options.max_lanes = 1;
  auto stepped = std::make_shared<Specialization>(
      typed.signature, typed.x64, compiler::type_kernel(*captures.function(self), request),
      options);
  nb::list sites;
  for (const frontend::StepSite& site : steps) {
    nb::dict variables;
    for (const auto& [name, shown] : site.variables) variables[name.c_str()] = described(shown);
    const Source& source = *site.location->source;
    sites.append(nb::make_tuple(site.kind, site.words, source.path, source.function,
                                source.first_line, site.location->line, variables));
  }
  return nb::make_tuple(stepped, sites, captures.functions);
}

/// The debugger's views of arrays keep one alive, and so it keeps all the memory that they show.
struct SteppedLaunch {
  nb::object owners;
  std::vector<std::shared_ptr<void>> memory;
  std::string printed;
  std::unique_ptr<Stepper> stepper;

  /// The block, the thread and its frames; or None at the end.
  nb::object run_to(std::vector<bool> wanted, bool stays_in_thread) {
    stepper->resume(std::move(wanted), stays_in_thread);
    const auto has_stopped = [&] {
      const ReleasedGil released;
      return stepper->wait(std::chrono::milliseconds(50));
    };
    while (!has_stopped())
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    const Stepper::Stop* stop = stepper->stop();
    if (!stop) return nb::none();
    nb::list frames;
    for (const Stepper::Frame& frame : stop->frames)
      frames.append(nb::make_tuple(frame.serial, frame.site, frame.words));
    return nb::make_tuple(stop->block, stop->thread, frames);
  }

  void finish(nb::handle session) {
    {
      const ReleasedGil released;
      stepper->abandon();
    }
    untraced([&](nb::handle) {
      print_lines(printed);
      return session.attr("close")();
    });
  }
};

} // namespace

bool needs_stepping(const Specialization& typed) {
  if (typed.code.has_breakpoint) return true;
  if ((!typed.options.debug && !runtime::is_simulator_wanted()) || current_watch()) return false;
  return nb::cast<bool>(untraced(callbacks().is_debugger_attached));
}

void run_stepped(nb::handle self, Specialization& typed, const nb::tuple& given, nb::handle named,
                 const LaunchShape& shape, PackedArguments& arguments,
                 const runtime::Stream& stream) {
  const auto launch = std::make_shared<SteppedLaunch>();
  const nb::object session = untraced([&](nb::handle) {
    if (const nb::handle watch = current_watch())
      watch.attr("pass_over")("a kernel that has a breakpoint()");
    const nb::object known = self.attr("_stepped");
    const nb::object key = nb::cast(typed.shared_from_this());
    if (!nb::borrow<nb::dict>(known).contains(key))
      known[key] = typed_for_stepping(self, typed, given, named);
    const nb::object stepped = known[key];
    const loader::LoadedKernel& code =
        variant_of(nb::cast<Specialization&>(stepped[0]), stream.device(), shape.block);
    std::vector<Stepper::Site> sites;
    for (const nb::handle site : stepped[1])
      sites.push_back({nb::cast<StepKind>(site[0]), nb::cast<size_t>(site[1])});
    launch->owners = nb::make_tuple(arguments.owners(), stepped);
    nb::object made =
        callbacks().new_session(launch, stepped[1], stepped[2], shape.grid, shape.block);
    note_use_on_cpu(arguments, stream);
    launch->stepper = std::make_unique<Stepper>(
        std::move(sites), [&, own = launch.get()](StepReceiver* receiver) {
          std::vector<uint64_t> words(arguments.words().begin(), arguments.words().end());
          words.push_back(reinterpret_cast<uint64_t>(receiver));
          LaunchShape in_turn = shape;
          in_turn.runs_blocks_in_turn = true;
          in_turn.kept_memory = &own->memory;
          code.launch(in_turn, words, stream, own->printed);
        });
    return made;
  });
  try {
    drive(session.attr("advance_launch"));
  } catch (const nb::python_error&) {
    launch->finish(session);
    throw;
  }
  launch->finish(session);
  if (const std::exception_ptr failure = launch->stepper->failure())
    std::rethrow_exception(failure);
}

void bind_stepping(nb::module_& module) {
  nb::enum_<StepKind>(module, "StepKind")
      .value("enter", StepKind::Enter)
      .value("line", StepKind::Line)
      .value("breakpoint", StepKind::Breakpoint)
      .value("leave", StepKind::Return);
  nb::class_<SteppedLaunch>(module, "SteppedLaunch").def("run_to", &SteppedLaunch::run_to);
  module.def("drive", drive);
}

} // namespace ws::python
