// A trial runs on copies of the arrays that the kernel writes. So there is nothing to restore, even
// if it fails or is interrupted.

#include "python/trials.h"

#include "compiler/disk_cache.h"
#include "python/gil.h"
#include "python/kernel.h"
#include "python/placement.h"
#include "python/watching.h"

#include <nanobind/stl/string.h>

namespace ws::python {
namespace {

using runtime::Direction;

void stage_for_trial(const compiler::Specialization& typed, PackedArguments& packed,
                     const runtime::Device& device, runtime::Staging& staging) {
  const std::vector<ArrayArgument>& arrays = packed.arrays();
  const auto may_change = [&](const runtime::ByteRange& bytes) {
    for (size_t at = 0; at < arrays.size(); ++at)
      if (typed.code.arguments.arrays[at].is_written && bytes.first < arrays[at].bytes.end &&
          arrays[at].bytes.first < bytes.end)
        return true;
    return false;
  };
  for (const ArrayArgument& array : arrays) {
    if (device.is_gpu()) require_gpu_alignment(array);
    if (may_change(array.bytes) || (device.is_gpu() && !array.device))
      staging.add(packed.words()[array.word], array.bytes, false,
                  array.device ? Direction::WithinDevice : Direction::ToDevice);
  }
}

double milliseconds_of_trial(nb::handle self, nb::handle subscript, const nb::tuple& arguments,
                             const nb::dict& named) {
  auto& kernel = nb::cast<Kernel&>(self);
  LaunchConfig config = parse_launch_config(subscript);
  config.shape.is_interrupted = is_interrupted;
  kernel.options.bounds.check(config.shape.block);
  PackedArguments packed =
      kernel.pack(self, arguments, named, config.stream ? &*config.stream : nullptr);
  compiler::Specialization& typed = kernel.specialization_for(self, packed);
  const runtime::Stream stream = kernel.stream_for(packed, config.stream);
  runtime::Device& device = stream.device();
  const loader::LoadedKernel& variant =
      variant_of(typed, device, config.shape.block, facts_of(typed, config.shape, packed, device));

  runtime::Staging staging;
  stage_for_trial(typed, packed, device, staging);
  try {
    const ReleasedGil released;
    // The arrays are then ready, and no other work takes time from this.
    device.synchronize();
    staging.upload(stream);
    runtime::Event start(device, true);
    runtime::Event end(device, true);
    std::string unseen;
    start.record(stream);
    variant.launch(config.shape, packed.words(), stream, unseen);
    end.record(stream);
    return start.milliseconds_until(end);
  } catch (const Interrupted&) {
    throw nb::python_error();
  }
}

void list_arrays(const Signature& signature, std::vector<const ArgumentType*>& arrays) {
  for (const ArgumentType& type : signature) {
    list_arrays(type.elements, arrays);
    if (type.kind == ArgumentType::Kind::Array) arrays.push_back(&type);
  }
}

/// The device, whether trials can run there now, and the element type and shape of each array.
nb::tuple describe_launch(nb::handle self, nb::handle subscript, const nb::tuple& arguments,
                          const nb::dict& named) {
  const auto& kernel = nb::cast<const Kernel&>(self);
  const std::optional<runtime::Stream> given = parse_launch_config(subscript).stream;
  PackedArguments packed = kernel.pack(self, arguments, named, given ? &*given : nullptr);
  const runtime::Stream stream = kernel.stream_for(packed, given);
  std::vector<const ArgumentType*> types;
  list_arrays(packed.signature(), types);
  nb::list arrays;
  for (size_t at = 0; at < types.size(); ++at) {
    nb::list shape;
    for (const uint64_t extent :
         packed.words().subspan(packed.arrays()[at].word + 1, types[at]->rank))
      shape.append(extent);
    arrays.append(nb::make_tuple(types[at]->element().name(), shape));
  }
  const bool is_free =
      !current_watch() && !stream.is_capturing() && !runtime::Capture::is_any_open();
  return nb::make_tuple(nb::cast(&stream.device(), nb::rv_policy::reference), is_free, arrays);
}

} // namespace

void bind_trials(nb::module_& module) {
  const auto guarded = [](auto function) {
    return [function](nb::handle self, nb::handle subscript, const nb::tuple& arguments,
                      const nb::dict& named) {
      return unless_python_exits([&] { return function(self, subscript, arguments, named); });
    };
  };
  module.def("milliseconds_of_trial", guarded(milliseconds_of_trial));
  module.def("describe_launch", guarded(describe_launch));
  module.def("cache_root", [] { return nb::bytes(compiler::cache_root().c_str()); });
}

} // namespace ws::python
