// Where a thread is in its block and in the grid.

#include "builtins/builtin.h"
#include "ir/warps.h"
#include "support/text.h"
#include "types/launch_shape.h"

namespace ws::builtins {
namespace {

using ir::Opcode;

ir::Value* read(ir::Builder& b, Opcode position, int axis, DType dtype) {
  return b.convert(b.emit(position, DType::Int32, {}, {.imm = axis}), dtype);
}

ir::Value* global_position(ir::Builder& b, int axis) {
  ir::Value* block = read(b, Opcode::BlockIdx, axis, DType::Int64);
  ir::Value* first = b.mul(block, read(b, Opcode::BlockDim, axis, DType::Int64));
  return b.add(first, read(b, Opcode::ThreadIdx, axis, DType::Int64));
}

ir::Value* global_extent(ir::Builder& b, int axis) {
  ir::Value* blocks = read(b, Opcode::GridDim, axis, DType::Int64);
  return b.mul(blocks, read(b, Opcode::BlockDim, axis, DType::Int64));
}

template <auto along> Value for_each_axis(const Context& context, const Arguments& arguments) {
  const Int128 axes = constant_integer(arguments[0]).value_or(0);
  if (axes < 1 || axes > 3)
    context.fail("the number of dimensions must be the constant 1, 2 or 3",
                 "Write it as a literal, as in grid(2).");
  Tuple values;
  for (int axis = 0; axis < axes; ++axis)
    values.elements.emplace_back(context.index(along(context.b, axis)));
  return axes == 1 ? values.elements[0] : values;
}

Value laneid(const Context& context, const Arguments& /*arguments*/) {
  return context.index(ir::lane_in_warp(context.b));
}

Value warpsize(const Context& context, const Arguments& /*arguments*/) {
  return context.index(context.b.constant(DType::Int32, warp_size), true);
}

void add_triple(BuiltinTable& table, std::string_view name, Opcode position, std::string_view doc) {
  for (int axis = 0; axis < 3; ++axis) {
    const auto expand = [=](const Context& context, const Arguments&) {
      return context.index(read(context.b, position, axis, DType::Int32));
    };
    add_intrinsic(table, concat(name, ".", "xyz"[axis]), {}, expand,
                  concat(doc, " along ", "xyz"[axis], "."), Builtin::Form::Variable);
  }
}

} // namespace

void add_positions(BuiltinTable& table) {
  add_triple(table, "threadIdx", Opcode::ThreadIdx, "The thread's position in its block");
  add_triple(table, "blockIdx", Opcode::BlockIdx, "The block's position in the grid");
  add_triple(table, "blockDim", Opcode::BlockDim, "The number of threads in a block");
  add_triple(table, "gridDim", Opcode::GridDim, "The number of blocks in the grid");
  add_intrinsic(table, "grid", {"ndim"}, for_each_axis<global_position>,
                "The thread's position in the whole grid: an integer, or a tuple of 2 or 3.");
  add_intrinsic(table, "gridsize", {"ndim"}, for_each_axis<global_extent>,
                "The number of threads in the whole grid: an integer, or a tuple of 2 or 3.");
  add_intrinsic(table, "laneid", {}, laneid, "The thread's position in its warp, 0 to 31.",
                Builtin::Form::Variable);
  add_intrinsic(table, "warpsize", {}, warpsize, "The number of threads in a warp: always 32.",
                Builtin::Form::Variable);
}

} // namespace ws::builtins
