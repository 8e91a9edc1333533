#include "loader/loaded_kernel.h"

#include "abi/reports.h"
#include "loader/report_text.h"
#include "runtime/buffer.h"
#include "runtime/gpu/gpu_device.h"
#include "support/text.h"

#include <utility>

namespace ws::loader {

using runtime::Direction;

std::string KernelFault::exception_name() const {
  switch (kind_) {
  case FaultKind::Raise: return raised_->exception_name;
  case FaultKind::ArrayIndex:
  case FaultKind::TupleIndex: return "IndexError";
  case FaultKind::Recursion: return "RecursionError";
  case FaultKind::Broadcast:
  case FaultKind::Length:
  case FaultKind::Contiguity:
  case FaultKind::Overlap:
  case FaultKind::ZeroStep: return "ValueError";
  case FaultKind::NoneValue: return "TypeError";
  case FaultKind::SavedValues: return "MemoryError";
  case FaultKind::RangeBound: return "OverflowError";
  default: return "RuntimeError";
  }
}

LoadedKernel::LoadedKernel(KernelModule module, runtime::Device& device, CpuCode cpu_code)
    : device_(device), module_(std::move(module)), code_owner_(std::move(cpu_code.owner)) {
  const std::string code = std::exchange(module_.code, {});
  if (auto* gpu = dynamic_cast<runtime::GpuDevice*>(&device)) {
    code_owner_ = gpu->load(code, module_.entry);
    function_ = code_owner_.get();
    return;
  }
  if (!cpu_code.entry)
    throw std::invalid_argument(
        concat("a kernel for ", module_.architecture, " cannot run on the CPU"));
  cpu_function_.entry = cpu_code.entry;
  cpu_function_.scratch_bytes = module_.scratch_bytes;
  cpu_function_.order = module_.layout;
  cpu_function_.private_arrays = std::move(cpu_code.private_arrays);
  cpu_function_.has_independent_blocks = cpu_code.has_independent_blocks;
  function_ = &cpu_function_;
}

void LoadedKernel::launch(const LaunchShape& shape, std::span<uint64_t> words,
                          const runtime::Stream& stream, std::string& printed) const {
  const std::optional<runtime::Fault> fault =
      module_.takes_report_memory ? launch_and_read_reports(shape, words, stream, printed)
                                  : start(shape, words, stream);
  if (!fault) return;
  const ReportSite& site = module_.faults.at(fault->record.site);
  const std::string problem = fault_text(site, fault->record.values);
  throw KernelFault(
      site, concat(problem, problem.empty() ? "" : ", ", "in thread ",
                   position_text(module_.layout.thread_at(fault->record.position, shape.block)),
                   " of block ", position_text(fault->block), site.where));
}

int64_t LoadedKernel::max_resident_blocks(const Dim3& block, int64_t dynamic_shared_bytes) const {
  return device_.max_resident_blocks(function_, volume(block), dynamic_shared_bytes);
}

std::optional<runtime::Fault> LoadedKernel::start(const LaunchShape& shape,
                                                  std::span<uint64_t> words,
                                                  const runtime::Stream& stream) const {
  if (!module_.is_cooperative) return device_.launch(function_, shape, words, stream.handle());
  if (const int64_t limit = max_resident_blocks(shape.block, shape.dynamic_shared_bytes);
      volume(shape.grid) > limit)
    throw LaunchError(concat("this kernel syncs its grid, so ", device_.label(),
                             " can run at most ", limit, " blocks of it, not ",
                             volume(shape.grid)));
  return device_.launch_together(function_, shape, {words.begin(), words.end()}, stream.handle());
}

std::optional<runtime::Fault> LoadedKernel::launch_and_read_reports(const LaunchShape& shape,
                                                                    std::span<uint64_t> words,
                                                                    const runtime::Stream& stream,
                                                                    std::string& printed) const {
  if (stream.is_capturing())
    throw LaunchError("a kernel that prints, or has debug=True, cannot be captured in a graph");
  const size_t capacity = module_.prints.empty() ? 0 : max_printed_words;
  const runtime::Buffer buffer(stream, sizeof(ReportHeader) + capacity * sizeof(int64_t));
  auto* memory = static_cast<ReportHeader*>(buffer.memory());
  const ReportHeader blank{};
  stream.copy(memory, &blank, sizeof blank, Direction::ToDevice);
  std::vector<uint64_t> parameters(words.begin(), words.end());
  parameters.push_back(reinterpret_cast<uint64_t>(memory));
  std::optional<runtime::Fault> fault;
  bool is_interrupted = false;
  try {
    fault = start(shape, parameters, stream);
  } catch (const Interrupted&) {
    is_interrupted = true;
  }

  ReportHeader header{};
  stream.copy(&header, memory, sizeof header, Direction::ToHost);
  stream.synchronize();
  std::vector<int64_t> lines(std::min<size_t>(header.claimed_words - header.lost_words, capacity));
  stream.copy(lines.data(), memory + 1, lines.size() * sizeof(int64_t), Direction::ToHost);
  stream.synchronize();
  printed += printed_text(module_.prints, lines);
  if (header.lost_lines > 0)
    printed += concat("[", header.lost_lines, " more lines were lost: a launch can print ",
                      capacity, " lines and numbers in all]\n");
  if (is_interrupted) throw Interrupted();
  if (header.has_fault != 0) fault = {header.fault, header.block};
  return fault;
}

} // namespace ws::loader
