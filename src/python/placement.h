// Where a launch runs, and what has to happen to its arrays around it.
#pragma once

#include "loader/loaded_kernel.h"
#include "python/arguments.h"

namespace ws::python {

/// The stream, and so the device, of a launch. With `copies_host_arrays` that is the current
/// device; otherwise it is where the arrays live. Raises ValueError if they disagree.
runtime::Stream place(const PackedArguments& arguments, const std::optional<runtime::Stream>& given,
                      bool copies_host_arrays);

/// Where work goes that is given no stream: into the graph that this thread is capturing, if we can
/// tell of one, and otherwise on the default stream.
runtime::Stream implied_stream(runtime::Device& device);

/// For a launch on a GPU: makes the words of mapped host arrays the addresses that it sees them at.
void map_host_arrays(PackedArguments& arguments, const runtime::Device& gpu);

/// Raises ValueError for an array that only the CPU can take.
void require_gpu_alignment(const ArrayArgument& array);

/// Whether a GPU finds the array in its own ordinary memory, if need be as a copy.
bool is_resident(const ArrayArgument& array);

/// Launches in order with the arrays' own streams, and keeps the arrays for as long as it needs
/// them.
void run(const loader::LoadedKernel& kernel, const LaunchShape& shape, PackedArguments& arguments,
         const runtime::Stream& stream, bool is_stream_given);

/// Runs Python's signal handlers. If one raises, its exception stays set.
bool is_interrupted();

/// To `sys.stdout`.
void print_lines(const std::string& printed);

/// Call this before an unchecked launch on the CPU.
void note_use_on_cpu(const PackedArguments& arguments, const runtime::Stream& stream);

/// Launches with exactly these words, and prints what the kernel does.
void launch_and_print(const loader::LoadedKernel& kernel, LaunchShape shape,
                      std::span<uint64_t> words, const runtime::Stream& stream,
                      runtime::Staging& staging);

} // namespace ws::python
