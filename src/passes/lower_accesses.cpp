// Turns indices into addresses, and checks into branches:
//
//                     j = i + n if i < 0 else i
//   x = a[i]    =>    if not 0 <= j < n: Fault
//                     x = *(a + j * stride)
//
// This is the one definition of what an access means, for GPUs, for scalar code, and for the lanes
// of a vector that go one by one. Tests that ranges decide fold away as they are built.

#include "passes/lower_accesses.h"

#include "ir/rewriter.h"

namespace ws::passes {
namespace {

using namespace ir;

class AccessLowering final : public Rewriter {
public:
  AccessLowering(const Function& source, Builder& builder, Checks checks, bool is_wrapping_rare)
      : Rewriter(source, builder), checks_(checks), is_wrapping_rare_(is_wrapping_rare) {}

private:
  void rewrite(const Op& op) override {
    if (is_indexed_access(op)) return lower_access(op);
    if (op.opcode != Opcode::Check) return copy(op);
    const Values operands = lookup_all(op.operands);
    const bool is_index = op.imm<FaultKind>() == FaultKind::ArrayIndex;
    const bool is_vital = op.imm<FaultKind>() >= FaultKind::SavedValues;
    if (checks_ == Checks::All || (checks_ == Checks::NoIndices && !is_index) || is_vital)
      fault_unless(operands[0], op.attributes, {operands.begin() + 1, operands.end()});
    else if (op.imm<FaultKind>() == FaultKind::Raise) b.exit(b.function().root());
    else if (op.imm<FaultKind>() == FaultKind::Recursion)
      b.exit_if(b.bit_not(operands[0]), b.function().root());
  }

  void lower_access(const Op& op) {
    const Access access = Access::of(op.opcode, lookup_all(op.operands));
    const auto as_given = [&] {
      Value* pointer = access.pointer;
      for (const Axis& axis : access.axes)
        pointer = b.offset(pointer, b.mul(b.convert(axis.index, DType::Int64), axis.stride));
      return Values{pointer};
    };
    const auto in_full = [&] { return Values{checked_address(access)}; };
    Value* is_plain = b.boolean(op.attributes.proof != BoundsProof::None);
    if (is_wrapping_rare_ && checks_ == Checks::All) {
      is_plain = b.boolean(true);
      for (const Axis& axis : access.axes)
        is_plain = b.bit_and(is_plain, b.is_index_below(axis.index, axis.extent));
    }
    Value* pointer = (is_plain->is(0)   ? in_full()
                      : is_plain->is(1) ? as_given()
                                        : b.branch(is_plain, as_given, in_full, Hint::Likely))[0];
    copy_with(op, Access{pointer, b.uint32(0), {}, access.value, access.expected}.operands());
  }

  Value* checked_address(const Access& access) {
    const auto [pointer, in_bounds] = locate(b, access);
    Values report{access.lane};
    for (const Axis& axis : access.axes) report.push_back(axis.index);
    for (const Axis& axis : access.axes) report.push_back(axis.extent);
    if (checks_ == Checks::All)
      fault_unless(in_bounds, Attributes::of(FaultKind::ArrayIndex), report);
    return pointer;
  }

  void fault_unless(Value* condition, const Attributes& cause, const Values& report) {
    if (condition->is(1)) return;
    const auto fault = [&] { b.append(Opcode::Fault, report, cause); };
    b.when(b.bit_not(condition), fault, Hint::Unlikely);
  }

  Checks checks_;
  bool is_wrapping_rare_;
};

} // namespace

Value* position_on(Builder& b, const Axis& axis) {
  Value* index = b.convert(axis.index, DType::Int64);
  return is_signed(axis.index->type.dtype)
             ? b.select(b.lt(index, 0), b.add(index, axis.extent), index)
             : index;
}

Located locate(Builder& b, const Access& access) {
  Located located{access.pointer, b.boolean(true)};
  for (const Axis& axis : access.axes) {
    Value* index = position_on(b, axis);
    located.in_bounds = b.bit_and(located.in_bounds, b.is_index_below(index, axis.extent));
    located.address = b.offset(located.address, b.mul(index, axis.stride));
  }
  return located;
}

FunctionPtr lower_accesses(const Function& function, Checks checks, bool is_wrapping_rare) {
  return rewritten<AccessLowering>(function, checks, is_wrapping_rare);
}

} // namespace ws::passes
