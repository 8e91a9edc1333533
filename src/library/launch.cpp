#include "library/access.h"
#include "library/variants.h"
#include "runtime/devices.h"
#include "support/settings.h"

#include <warpsmith/buffer.h>
#include <warpsmith/launch.h>

#include <algorithm>
#include <cstdio>

namespace warpsmith::detail {
namespace {

using ws::concat;
using ws::library::Variants;

Variants& variants_of(const LinkedKernel& kernel) {
  return Variants::of(reinterpret_cast<const ws::LinkedKernel&>(kernel));
}

/// Errors name the kernel, unless they already quote its source.
template <typename Work> auto for_kernel(const char* name, const Work& work) {
  try {
    return guarded(work);
  } catch (const KernelError&) {
    throw;
  } catch (const Error& error) {
    throw Error(concat("cannot launch ", name, ": ", error.what()));
  }
}

Device first_device_for(const LinkedKernel& kernel) {
  if (!ws::text_from_environment("WARPSMITH_DEVICE").empty())
    return Access::wrap(ws::runtime::current_device());
  for (const Device device : Device::all())
    if (variants_of(kernel).runs_on(Access::unwrap(device))) return device;
  throw Error("it has code for none of this machine's devices. Add cpu to its targets");
}

void check_arrays(const std::vector<Array>& arrays) {
  for (const Array& array : arrays) {
    if (array.device != arrays[0].device)
      throw Error(concat("'", arrays[0].name, "' is on ", arrays[0].device.label(), " and '",
                         array.name, "' is on ", array.device.label()));
    if (array.must_be_dense && !array.is_dense)
      throw Error(
          concat("'", array.name, "' is declared with ::1, but that axis is not contiguous"));
  }
}

/// What a kernel prints before it fails is printed too.
struct Printed {
  std::string text;
  ~Printed() { std::fwrite(text.data(), 1, text.size(), stdout); }
};

/// Copies of single records in a GPU's memory, which take their places among the words.
class CopiedRecords {
public:
  CopiedRecords(Device device, std::span<const Record> records, std::vector<uint64_t>& words)
      : device_(device), records_(records) {
    for (const Record& record : records) {
      void* memory = copies_.emplace_back(allocate(device, record.bytes)).get();
      copy(device, memory, record.data, record.bytes, true);
      words[record.word] = reinterpret_cast<uintptr_t>(memory);
    }
  }

  void bring_back() const {
    for (size_t at = 0; at < records_.size(); ++at)
      if (const Record& record = records_[at]; record.is_written)
        copy(device_, record.data, copies_[at].get(), record.bytes, false);
  }

private:
  Device device_;
  std::span<const Record> records_;
  std::vector<std::shared_ptr<void>> copies_;
};

void run(const LinkedKernel& kernel, const char* name, const Launch& launch,
         const Arguments& arguments, std::span<const Record> records) {
  for_kernel(name, [&] {
    const auto extents = [](const Dim3& given) { return ws::Dim3{given.x, given.y, given.z}; };
    const ws::LaunchShape shape{extents(launch.grid), extents(launch.block), launch.shared_bytes};
    ws::check_grid(shape.grid);
    ws::check_block(shape.block);
    ws::check_dynamic_shared(shape.dynamic_shared_bytes);
    const std::vector<Array>& arrays = arguments.arrays;
    check_arrays(arrays);

    const ws::runtime::Stream stream =
        launch.stream ? Access::unwrap(*launch.stream)
                      : ws::runtime::Stream(Access::unwrap(arrays.empty() ? first_device_for(kernel)
                                                                          : arrays[0].device));
    if (!arrays.empty())
      require_same_device(stream, Access::unwrap(arrays[0].device), "the launch");
    std::vector<uint64_t> words = arguments.words;
    const Device device = Access::wrap(stream.device());
    const CopiedRecords copies(device, device.is_gpu() ? records : records.first(0), words);
    Printed printed;
    variants_of(kernel)
        .choose(stream.device(), shape.block, std::ranges::all_of(arrays, &Array::is_dense))
        .launch(shape, words, stream, printed.text);
    copies.bring_back();
  });
}

} // namespace

Device best_device(const LinkedKernel& kernel, const char* name) {
  return for_kernel(name, [&] { return first_device_for(kernel); });
}

void launch_with_records(const LinkedKernel& kernel, const char* name, const Launch& launch,
                         const Arguments& arguments) {
  run(kernel, name, launch, arguments, arguments.records);
}

void launch(const LinkedKernel& kernel, const char* name, const Launch& launch,
            const Arguments& arguments) {
  run(kernel, name, launch, arguments, {});
}

} // namespace warpsmith::detail
