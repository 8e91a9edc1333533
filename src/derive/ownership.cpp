// On the CPU one core runs a whole block, so its additions to elements that it has to itself need
// no lock. An element tells which block it belongs to if, for each axis of the grid, all accesses
// have an index on one axis of the array that is
//
//   width * (blockIdx + some multiple of gridDim) + something in [0, width)

#include "derive/ownership.h"

#include <algorithm>

namespace ws::derive {
namespace {

using namespace ir;

constexpr int max_depth = 12;

/// `width * blockIdx + period * gridDim * k + rest`, for some k that is not negative.
struct Form {
  Int128 width = 0;
  Int128 period = 0;
  Range rest;

  bool is_plain() const { return width == 0 && period == 0; }
  bool names_block() const { return width > 0 && period % width == 0 && rest.within(0, width - 1); }
};

Form operator+(const Form& a, const Form& b) {
  Int128 period = a.period;
  for (Int128 other = b.period; other != 0;) period = std::exchange(other, period % other);
  return {a.width + b.width, period, {a.rest.low + b.rest.low, a.rest.high + b.rest.high}};
}

Form form_of(const Value* value, int axis, int depth = 0) {
  const Form opaque{0, 0, value->range};
  if (value->is_constant() || is_parameter(value) || depth == max_depth) return opaque;
  const auto inner = [&](const Value* part) { return form_of(part, axis, depth + 1); };
  if (!value->op) {
    const WhileLoop loop(*value->region->owner);
    const Value* step = loop.step_of(value);
    if (!step || value->type != DType::Int64) return opaque;
    const Form stride = inner(step);
    return stride.width == 0 && stride.rest.within(0, 0) ? inner(loop.initial_of(value)) + stride
                                                         : opaque;
  }
  const Op& op = *value->op;
  if (op.opcode == Opcode::BlockIdx && op.imm() == axis) return {1, 0, {}};
  if (op.opcode == Opcode::GridDim && op.imm() == axis) return {0, 1, {}};
  if (!value->type.is_integral() || op.operands.empty() || !op.operands[0]->type.is_integral())
    return opaque;
  // A result that may have wrapped has the whole range of its type.
  const bool is_exact = value->range.high < max_of(value->type.dtype);
  Form found = opaque;
  if (op.opcode == Opcode::Assume ||
      (op.opcode == Opcode::Convert && op.operands[0]->range.fits(value->type.dtype))) {
    found = inner(op.operands[0]);
  } else if (op.opcode == Opcode::Add && is_exact) {
    found = inner(op.operands[0]) + inner(op.operands[1]);
  } else if (op.opcode == Opcode::Mul && is_exact && op.operands[1]->is_constant() &&
             op.operands[1]->integer() > 0) {
    const Int128 factor = op.operands[1]->integer();
    const auto [width, period, rest] = inner(op.operands[0]);
    found = {width * factor, period * factor, {rest.low * factor, rest.high * factor}};
  }
  return found.is_plain() ? opaque : found;
}

/// The index on each axis of the argument, by its stride. Null stands for that of one element.
using Indices = std::map<const Value*, Form>;

std::optional<Indices> indices_of(const Op& op, int axis, int64_t element_bytes) {
  Indices found;
  const auto add = [&](const Value* index, const Value* stride) {
    Form& sum = found[stride->is_constant() ? nullptr : stride];
    sum = sum + form_of(index, axis);
    return is_parameter(stride) || stride->is(element_bytes);
  };
  const Access access = Access::of(op);
  for (const Axis& each : access.axes)
    if (!add(each.index, each.stride)) return std::nullopt;
  const Value* pointer = access.pointer;
  for (; const Op* view = defined_by(pointer, Opcode::Offset); pointer = view->operands[0]) {
    const Op* product = defined_by(view->operands[1], Opcode::Mul);
    const bool is_part =
        pointer == access.pointer && view->operands[1]->range.within(0, element_bytes - 1);
    if (!is_part && !(product && add(product->operands[0], product->operands[1])))
      return std::nullopt;
  }
  return is_parameter(pointer) ? std::optional(found) : std::nullopt;
}

bool tells_block(const std::vector<const Op*>& accesses, int axis, int64_t element_bytes) {
  std::optional<Indices> common;
  for (const Op* access : accesses) {
    const std::optional<Indices> own = indices_of(*access, axis, element_bytes);
    if (!own) return false;
    if (!common) common = own;
    if (own->size() != common->size()) return false;
    for (auto& [stride, form] : *common) {
      const auto index = own->find(stride);
      if (index == own->end()) return false;
      if (!index->second.names_block() || index->second.width != form.width) form = {};
    }
  }
  return common &&
         std::ranges::any_of(*common, [](const auto& entry) { return entry.second.names_block(); });
}

} // namespace

bool is_split_among_blocks(const MemoryOrder& order, int root, int64_t element_bytes,
                           const std::array<bool, 3>& grid_axes) {
  return std::ranges::all_of(std::array{0, 1, 2}, [&](int axis) {
    return !grid_axes.at(axis) || tells_block(order.accesses[root], axis, element_bytes);
  });
}

} // namespace ws::derive
