#include "compiler/loaded_kernel.h"

#include "compiler/report_text.h"
#include "runtime/bessel.h"
#include "runtime/buffer.h"
#include "runtime/gpu/gpu_device.h"
#include "types/report_abi.h"
#include "types/text.h"

namespace ws::compiler {
namespace {

using runtime::Direction;

std::string position_text(const Dim3& position) {
  return tuple_text(position, [](int64_t coordinate) { return std::to_string(coordinate); });
}

} // namespace

LoadedKernel::LoadedKernel(const ir::Function& kernel, const Options& options, const Dim3& block,
                           runtime::Device& device, const std::string& libdevice_path)
    : device_(device), layout_(passes::GangLayout::choose(block, false, 1)) {
  if (auto* gpu = dynamic_cast<runtime::GpuDevice*>(&device)) {
    const codegen::GpuOptions target{codegen::architecture_for(device.properties().architecture),
                                     block, libdevice_path};
    const GpuProgram program = lower_for_gpu(kernel, options, target);
    function_ = gpu->load(generate_for_gpu(program, codegen::Output::Object),
                          codegen::gpu_entry_name(kernel.name()));
    reports_ = program.reports;
    fault_sites_ = reports_.faults;
    return;
  }
  const CpuProgram program = lower_for_cpu(kernel, options, block);
  cpu_code_.emplace(generate_for_cpu(program, codegen::Output::Object),
                    runtime::find_bessel_function);
  cpu_function_ = {cpu_code_->entry(), program.kernel.scratch_bytes};
  function_ = &cpu_function_;
  layout_ = program.layout;
  reports_ = program.reports;
  fault_sites_ = program.kernel.fault_sites;
}

void LoadedKernel::launch(const LaunchShape& shape, std::span<uint64_t> words,
                          const runtime::Stream& stream, std::string& printed) const {
  const std::optional<runtime::Fault> fault =
      reports_.is_needed() ? launch_and_read_reports(shape, words, stream, printed)
                           : device_.launch(function_, shape, words, stream.handle());
  if (!fault) return;
  const passes::ReportSite& site = fault_sites_.at(fault->record.site);
  const std::string problem = fault_text(site, fault->record.values);
  throw KernelFault(site, concat(problem, problem.empty() ? "" : ", ", "in thread ",
                                 position_text(layout_.thread_at(fault->record.position)),
                                 " of block ", position_text(fault->block), quote(site.location)));
}

std::optional<runtime::Fault> LoadedKernel::launch_and_read_reports(const LaunchShape& shape,
                                                                    std::span<uint64_t> words,
                                                                    const runtime::Stream& stream,
                                                                    std::string& printed) const {
  if (stream.is_capturing())
    throw LaunchError("a kernel that prints, or has debug=True, cannot be captured in a graph");
  const size_t capacity = reports_.prints.empty() ? 0 : max_printed_words;
  const runtime::Buffer buffer(stream, sizeof(ReportHeader) + capacity * sizeof(int64_t));
  auto* memory = static_cast<ReportHeader*>(buffer.memory());
  const ReportHeader blank{};
  stream.copy(memory, &blank, sizeof blank, Direction::ToDevice);
  std::vector<uint64_t> parameters(words.begin(), words.end());
  parameters.push_back(reinterpret_cast<uint64_t>(memory));
  std::optional<runtime::Fault> fault =
      device_.launch(function_, shape, parameters, stream.handle());

  ReportHeader header{};
  stream.copy(&header, memory, sizeof header, Direction::ToHost);
  stream.synchronize();
  std::vector<int64_t> lines(std::min<size_t>(header.claimed_words - header.lost_words, capacity));
  stream.copy(lines.data(), memory + 1, lines.size() * sizeof(int64_t), Direction::ToHost);
  stream.synchronize();
  printed += printed_text(reports_.prints, lines);
  if (header.lost_lines > 0)
    printed += concat("[", header.lost_lines, " more lines were lost: a launch can print ",
                      capacity, " lines and numbers in all]\n");
  if (header.has_fault != 0) fault = {header.fault, header.block};
  return fault;
}

} // namespace ws::compiler
