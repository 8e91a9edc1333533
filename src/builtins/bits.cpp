// Bit counting, and CUDA's other functions of single numbers.

#include "builtins/builtin.h"
#include "builtins/comparisons.h"

namespace ws::builtins {
namespace {

using ir::Opcode;

template <Opcode opcode> Value count_bits(const Context& context, const Arguments& arguments) {
  const Scalar& x = context.integer(arguments[0], "the argument of a bit count");
  return context.result(context.b.emit(opcode, x.value->type, {x.value}), x.type, false);
}

Value first_set(const Context& context, const Arguments& arguments) {
  ir::Builder& b = context.b;
  ir::Value* x = context.integer(arguments[0], "the argument of ffs").value;
  ir::Value* position = b.add(b.emit(Opcode::TrailingZeros, x->type, {x}), 1);
  return context.result(b.select(b.eq(x, 0), 0, position), {DType::UInt32}, false);
}

Value reverse_bits(const Context& context, const Arguments& arguments) {
  const Scalar& x = context.integer(arguments[0], "the argument of brev");
  const DType dtype = bits_of(x.type.dtype) == 64 ? DType::UInt64 : DType::UInt32;
  return Scalar{context.b.emit(Opcode::BitReverse, dtype, {context.as(x, dtype)}), {dtype}};
}

Value select(const Context& context, const Arguments& arguments) {
  const Scalar condition = truth(context, arguments[0]);
  const Scalar& yes = context.number(arguments[1], "an argument of selp");
  const Scalar& no = context.number(arguments[2], "an argument of selp");
  return select_number(context.b, condition.value, yes, no, context.rules.unify(yes.type, no.type));
}

} // namespace

void add_bits(BuiltinTable& table) {
  add_intrinsic(table, "popc", {"x"}, count_bits<Opcode::PopCount>,
                "The number of set bits, at the width of `x`.");
  add_intrinsic(table, "clz", {"x"}, count_bits<Opcode::LeadingZeros>,
                "The number of leading zeros, at the width of `x`.");
  add_intrinsic(table, "ffs", {"x"}, first_set,
                "The position of the lowest set bit, from 1, as uint32; 0 if none.");
  add_intrinsic(table, "brev", {"x"}, reverse_bits,
                "The bits of `x` in reverse, as uint64 if it has 64, else as uint32.");
  add_intrinsic(table, "selp", {"predicate", "a", "b"}, select,
                "`a` if `predicate`, else `b`. Both are evaluated.");
}

} // namespace ws::builtins
