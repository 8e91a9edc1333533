#include "ir/verifier.h"

#include "ir/access.h"
#include "ir/errors.h"
#include "ir/math_functions.h"
#include "support/text.h"

#include <algorithm>

namespace ws::ir {
namespace {

bool same_types(const Values& a, const Values& b) {
  return std::ranges::equal(a, b, {}, &Value::type, &Value::type);
}

bool is_int64(const Value* value) { return value->type == DType::Int64; }

bool is_well_typed_access(const Op& op) {
  const bool compares =
      op.opcode == Opcode::Atomic && op.imm<AtomicKind>() == AtomicKind::CompareAndSwap;
  const size_t fixed = (op.opcode == Opcode::Load ? 2 : 3) + (compares ? 1 : 0);
  if (op.operands.size() < fixed || (op.operands.size() - fixed) % 3 != 0) return false;
  const Access access = Access::of(op);
  const auto is_well_typed_axis = [](const Axis& axis) {
    return (is_int64(axis.index) || axis.index->type == DType::UInt64) && is_int64(axis.extent) &&
           is_int64(axis.stride);
  };
  return access.pointer->type == Type::pointer() && access.lane->type == DType::UInt32 &&
         std::ranges::all_of(access.axes, is_well_typed_axis);
}

bool is_well_typed(const Op& op) {
  const auto operand = [&](size_t index) { return op.operands[index]->type; };
  const Type result = op.results.empty() ? Type() : op.result()->type;
  const bool homogeneous =
      std::ranges::all_of(op.operands, [&](const Value* value) { return value->type == result; });
  const Type truth = Type(DType::Bool).with_lanes(result.lanes);
  if (is_complex(result.dtype) || is_narrow(result.dtype)) return false;

  switch (op.opcode) {
  case Opcode::Add:
  case Opcode::Sub:
  case Opcode::Mul:
  case Opcode::Min:
  case Opcode::Max: return homogeneous && !result.is_pointer && !result.is_bool();
  case Opcode::Div:
  case Opcode::Neg:
  case Opcode::Fma: return homogeneous && result.is_float();
  case Opcode::Math:
    return homogeneous && result.is_float() &&
           std::ssize(op.operands) == info(op.imm<MathFunction>()).arity;
  case Opcode::FloorDiv:
  case Opcode::FloorMod:
  case Opcode::Shl:
  case Opcode::Shr:
  case Opcode::LeadingZeros:
  case Opcode::PopCount:
  case Opcode::BitReverse:
  case Opcode::TrailingZeros: return homogeneous && result.is_integral() && !result.is_bool();
  case Opcode::And:
  case Opcode::Or:
  case Opcode::Xor:
  case Opcode::Assume: return homogeneous && result.is_integral();
  case Opcode::Eq:
  case Opcode::Ne:
  case Opcode::Lt:
  case Opcode::Le:
    return operand(0) == operand(1) && result == truth && operand(0).lanes == result.lanes;
  case Opcode::Select:
    return (operand(0) == truth || operand(0) == DType::Bool) && operand(1) == result &&
           operand(2) == result;
  case Opcode::Convert: return operand(0).lanes == result.lanes && !operand(0).is_pointer;
  case Opcode::Offset:
    return result.is_pointer && operand(0) == result &&
           operand(1) == Type(DType::Int64).with_lanes(result.lanes);
  case Opcode::Address: return result == Type::pointer() && op.attributes.allocation;
  case Opcode::Load:
  case Opcode::Store:
  case Opcode::Atomic: return is_well_typed_access(op);
  case Opcode::Shuffle: return operand(1) == result && bits_of(result.dtype) >= 32;
  case Opcode::Ballot: return operand(0) == result && operand(1) == DType::Bool;
  case Opcode::Match: return operand(0) == result && operand(1).is_integral();
  case Opcode::Bitcast: return operand(0).bytes() == result.bytes();
  case Opcode::BarrierCount:
  case Opcode::If: return operand(0) == DType::Bool;
  case Opcode::Splat: return operand(0) == result.scalar();
  case Opcode::Extract: return operand(0).is_vector() && operand(0).scalar() == result;
  case Opcode::Permute:
    return operand(0) == operand(1) && op.attributes.pattern.size() == result.lanes;
  case Opcode::Pack: return operand(0).is_bool() && result == DType::UInt32;
  case Opcode::Unpack: return operand(0) == DType::UInt32 && result.is_bool();
  case Opcode::Check: return op.operands.size() >= 2 && operand(0) == DType::Bool;
  case Opcode::Loop: return same_types(op.operands, op.body().parameters);
  case Opcode::Repeat: return same_types(op.operands, op.parent->parameters);
  case Opcode::Exit: return same_types(op.operands, op.target->results);
  case Opcode::Call:
    return same_types(op.operands, op.attributes.callee->parameters()) &&
           same_types(op.results, op.attributes.callee->root().results);
  default: return true;
  }
}

StageSet stages_of(Allocation::Space space) {
  using namespace stages;
  if (space == Allocation::Space::Local) return early | on_gpus;
  if (space == Allocation::Space::Constant || space == Allocation::Space::Stack) return always;
  return until_vectors | vector | on_gpus;
}

/// Empty if the op is legal at this stage.
std::string_view problem_at(Stage stage, const Op& op) {
  using namespace stages;
  if (!info(op.opcode).legal.contains(stage)) return "is not legal";
  if (is_indexed_access(op) && !(until_vectors | vector).contains(stage))
    return "still has indices";
  if (op.attributes.allocation && !stages_of(op.attributes.allocation->space).contains(stage))
    return "names memory that should have been placed";
  const auto is_vector = [](const Value* value) { return value->type.is_vector(); };
  if (!with_vectors.contains(stage) && std::ranges::any_of(op.results, is_vector))
    return "gives a vector";
  return {};
}

class Verifier {
public:
  Verifier(const Function& function, Stage stage)
      : function_(function), stage_(stage), visible_(function.value_count()),
        open_(function.op_count()) {}

  void verify_regions(const Op& op) {
    open_[op.id] = true;
    for (const Region* region : op.regions) verify(*region);
    open_[op.id] = false;
  }

private:
  void require(bool holds, const Op& op, std::string_view problem) const {
    if (holds) return;
    throw InternalError(
        concat(info(op.opcode).name, " in ", function_.name(), " ", problem, quote(op.location)));
  }

  void set_visible(const Values& values, bool visible) {
    for (const Value* value : values) visible_[value->id] = visible ? value : nullptr;
  }

  bool is_visible(const Value* value) const {
    const auto id = static_cast<size_t>(value->id);
    return value->is_constant() || (id < visible_.size() && visible_[id] == value);
  }

  void verify(const Region& region) {
    require(region.is_terminated(), *region.owner, "has a region with no terminator");
    set_visible(region.parameters, true);
    for (const Op* op : region.ops) {
      verify(*op);
      set_visible(op->results, true);
    }
    set_visible(region.parameters, false);
    for (const Op* op : region.ops) set_visible(op->results, false);
  }

  void verify(const Op& op) {
    const int expected = info(op.opcode).operands;
    require(expected < 0 || std::ssize(op.operands) == expected, op, "has the wrong operand count");
    for (const Value* operand : op.operands)
      require(operand && is_visible(operand), op, "uses a value that is not visible");
    require(!op.is_terminator() || op.parent->ops.back() == &op, op,
            "is not the last op of its region");
    require(op.opcode != Opcode::Exit || open_[op.target->id], op,
            "names an op that does not enclose it");
    require(op.opcode != Opcode::Repeat || op.enclosing()->opcode == Opcode::Loop, op,
            "does not end a loop's body");
    require(is_well_typed(op), op, "has operands or results of the wrong type");
    if (const std::string_view problem = problem_at(stage_, op); !problem.empty())
      require(false, op, concat(problem, " at the stage ", name_of(stage_)));
    verify_regions(op);
  }

  const Function& function_;
  Stage stage_;
  std::vector<const Value*> visible_;
  std::vector<bool> open_;
};

} // namespace

void verify(const Function& function, Stage stage) {
  Verifier(function, stage).verify_regions(function.root());
}

} // namespace ws::ir
