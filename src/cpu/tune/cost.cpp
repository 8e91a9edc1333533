#include "cpu/tune/cost.h"

#include "analysis/dependence.h"
#include "analysis/loops.h"
#include "analysis/uniformity.h"
#include "cpu/gangs/assign_gangs.h"

namespace ws::cpu {
namespace {

using namespace ir;
using analysis::loop_around;

constexpr int64_t typical_trips = 32;
constexpr double vector_op = 4;
constexpr double contiguous_access = 8;
constexpr double strided_access = 80;
constexpr double plane_access = 120; ///< Each lane is in another plane, and so on another page.
constexpr double gathered_access = 200;
constexpr double scalar_access = 3;
constexpr double math_in_ops = 15;
constexpr int many_scattered_accesses = 64;

double ops_in(const Op& op) {
  if (op.is_terminator() || op.opcode == Opcode::Assume) return 0;
  return op.opcode == Opcode::Math ? math_in_ops : 1;
}

template <typename Cost> double total(const Function& function, const Cost& cost) {
  double sum = 0;
  walk(function.root(), [&](const Op& op) { sum += frequency(op) * cost(op); });
  return sum;
}

double access_cost(const Op& op, const analysis::Uniformity& uniformity,
                   const std::set<const Value*>& loaded) {
  const Access access = Access::of(op);
  const int64_t bytes = (access.value ? access.value : op.result())->type.bytes();
  double cost = op.opcode == Opcode::Atomic ? gathered_access : scalar_access;
  for (const Axis& axis : access.axes) {
    const analysis::Shape shape = uniformity.shape(axis.index);
    if (shape.is_uniform()) continue;
    if (shape.is_varying && loaded.contains(axis.index)) return gathered_access;
    const bool is_outer = access.axes.size() > 2 && &axis == &access.axes.front();
    if (!axis.stride->is(bytes) || shape.stride > 2)
      cost =
          std::max(cost, is_outer && !axis.stride->is_constant() ? plane_access : strided_access);
    // A varying index may be contiguous, as `min(i, n)` is, or not, as `i * n` is.
    else cost = std::max(cost, shape.is_varying ? strided_access / 2 : contiguous_access);
  }
  return cost;
}

} // namespace

bool is_rare(const Region& region) {
  const Op& owner = *region.owner;
  return owner.opcode == Opcode::If &&
         owner.imm<Hint>() == (&region == owner.regions[0] ? Hint::Unlikely : Hint::Likely);
}

double frequency(const Op& op) {
  double runs = 1;
  for (const Op* outer = op.enclosing(); outer; outer = outer->enclosing())
    if (outer->opcode == Opcode::Loop)
      runs *= static_cast<double>(
          std::min(analysis::max_trips(*outer).value_or(typical_trips), typical_trips));
  return runs;
}

bool has_many_scattered_accesses(const Function& function, const analysis::Uniformity& uniformity) {
  int count = 0;
  walk(function.root(), [&](const Op& op) {
    if (is_indexed_access(op) && access_cost(op, uniformity, {}) >= strided_access) ++count;
  });
  return count > many_scattered_accesses;
}

double vector_cost(const Function& function) {
  return total(function, [](const Op& op) {
    if (is_access(op)) return contiguous_access;
    return ops_in(op) * (!op.results.empty() && op.result()->type.is_float() ? vector_op : 1);
  });
}

double cost_in(const Function& kernel, const GangLayout& layout) {
  const FunctionPtr code = assign_gangs(kernel, layout);
  const analysis::Uniformity uniformity(*code, {layout.lanes});
  const std::set<const Value*> loaded = analysis::loaded_values(code->root());
  const double share = static_cast<double>(layout.lanes) / warp_size;
  const auto cost = [&](const Op& op) {
    if (is_access(op)) return std::max(scalar_access, share * access_cost(op, uniformity, loaded));
    const bool is_vector = !op.results.empty() && uniformity.shape(op.result()).is_varying;
    return ops_in(op) * (is_vector ? std::max(1.0, share * vector_op) : 1);
  };
  // Lanes that have left a loop wait for the last.
  const auto with_waiting = [&](const Op& op) {
    const Op* loop = loop_around(op);
    return cost(op) * (loop && uniformity.is_divergent(*loop) ? 2 : 1);
  };
  return total(*code, with_waiting) * static_cast<double>(layout.gangs());
}

double scalar_cost(const Function& kernel, const Dim3& block,
                   const std::set<const Op*>& vector_loops) {
  const auto cost = [&](const Op& op) {
    const double own = is_access(op) ? scalar_access : ops_in(op);
    return vector_loops.contains(loop_around(op)) ? own * vector_op / warp_size : own;
  };
  return total(kernel, cost) * static_cast<double>(volume(block));
}

} // namespace ws::cpu
