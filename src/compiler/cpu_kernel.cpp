#include "compiler/cpu_kernel.h"

#include "runtime/bessel.h"
#include "runtime/cpu_launch.h"
#include "types/text.h"

namespace ws::compiler {
namespace {

std::string describe(const passes::FaultSite& site, const FaultRecord& record) {
  std::vector<std::string> values;
  for (const DType dtype : site.value_types)
    values.push_back(to_string(wrap_to(dtype, record.values.at(values.size()))));

  switch (site.kind) {
  case ir::FaultKind::ArrayIndex: {
    const auto indices = std::span(values).first(values.size() / 2);
    return concat("index ", indices.size() == 1 ? indices[0] : tuple_text(indices, std::identity{}),
                  " is out of bounds for an array of shape ",
                  tuple_text(std::span(values).last(indices.size()), std::identity{}));
  }
  case ir::FaultKind::TupleIndex:
    return concat("index ", values[0], " is out of range for a tuple of length ", values[1]);
  case ir::FaultKind::ZeroStep: return "the step of a range or a slice is zero";
  case ir::FaultKind::Broadcast:
    return concat("an axis of length ", values[0], " cannot be broadcast to length ", values[1]);
  case ir::FaultKind::RangeBound:
    return concat("the range bound ", values[0], " does not fit in int64");
  default: return "the lanes of a warp wait for each other at calls with different masks";
  }
}

std::string position_text(const Dim3& position) {
  return tuple_text(position, [](int64_t coordinate) { return std::to_string(coordinate); });
}

} // namespace

CpuKernel::CpuKernel(const CpuProgram& program)
    : layout_(program.layout), scratch_bytes_(program.kernel.scratch_bytes),
      fault_sites_(program.kernel.fault_sites),
      code_(generate_for_cpu(program, codegen::Output::Object), runtime::find_bessel_function) {}

void CpuKernel::launch(const LaunchShape& shape, const uint64_t* arguments) const {
  const std::optional<runtime::Fault> fault = runtime::launch(
      {code_.entry(), scratch_bytes_}, shape, arguments, runtime::ThreadPool::shared());
  if (!fault) return;
  const passes::FaultSite& site = fault_sites_.at(fault->record.site);
  throw KernelFault(site.kind,
                    concat(describe(site, fault->record), ", in thread ",
                           position_text(layout_.thread_at(fault->record.position)), " of block ",
                           position_text(fault->block), quote(site.location)));
}

} // namespace ws::compiler
