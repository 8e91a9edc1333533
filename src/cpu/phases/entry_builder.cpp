#include "cpu/phases/entry_builder.h"

#include "ir/atomics.h"

#include <algorithm>
#include <cstddef>

namespace ws::cpu {

using namespace ir;

namespace {

constexpr int64_t word_bytes = 8;

} // namespace

EntryBuilder::EntryBuilder(const Function& kernel, const GangLayout& layout,
                           ScheduledKernel& result)
    : b(*result.entry), layout(layout), result_(result) {
  const auto parameter = [&](Type type) { return b.function().add_parameter(b.region(), type); };
  const auto bounded = [&](int64_t low, int64_t high) {
    return b.assume(parameter(DType::Int32), low, high);
  };
  Value* words = parameter(Type::pointer());
  for (Value** pointer : {&scratch_memory_, &fault_record_}) *pointer = parameter(Type::pointer());
  for (const int axis : {0, 1, 2}) grid.at(axis) = bounded(1, max_grid.at(axis));
  first_x = bounded(0, max_grid[0] - 1);
  end_x = bounded(1, max_grid[0]);
  y_ = bounded(0, max_grid[1] - 1);
  z_ = bounded(0, max_grid[2] - 1);
  dynamic_shared_bytes_ = bounded(0, max_dynamic_shared_bytes);
  Value* sizes = b.offset(parameter(Type::pointer()), offsetof(CpuContext, block));
  for (const int axis : {0, 1, 2})
    block_size.at(axis) = b.assume(b.load(DType::Int32, b.offset(sizes, axis * sizeof(int32_t))), 1,
                                   max_block.at(axis));
  for (const Value* argument : kernel.parameters())
    arguments.push_back(
        b.load(argument->type, b.offset(words, word_bytes * std::ssize(arguments))));
  // What the kernel promises of its arguments before it does anything holds everywhere.
  for (const Op* op : kernel.root().body().ops) {
    if (!op->is_pure()) break;
    if (op->opcode != Opcode::Assume || !is_parameter(op->operands[0])) continue;
    Value*& argument = arguments[std::ranges::find(kernel.parameters(), op->operands[0]) -
                                 kernel.parameters().begin()];
    argument = b.assume(argument, op->result()->range.low, op->result()->range.high);
  }
}

std::array<Value*, 3> EntryBuilder::block_at(Value* turn_x) {
  std::array<Value*, 3> block{turn_x, y_, z_};
  if (!layout.is_along_y) return block;
  const auto wide = [&](Value* value) { return b.convert(value, DType::Int64); };
  Value* number = b.mul(wide(y_), wide(grid[0]));
  number = b.add(number, wide(turn_x));
  for (const int axis : {0, 1}) {
    Value* part = b.binary(axis == 0 ? Opcode::FloorDiv : Opcode::FloorMod, number, wide(grid[1]));
    block.at(axis) = b.assume(b.convert(part, DType::Int32), 0, max_grid.at(axis) - 1);
  }
  return block;
}

/// Dynamic shared memory comes after everything else.
Value* EntryBuilder::address_of(const Allocation& shared) {
  const bool is_dynamic = shared.space == Allocation::Space::DynamicShared;
  return b.offset(scratch_memory_, is_dynamic ? scratch.allocate(0) : arrays_.at(&shared));
}

Value* EntryBuilder::element(int64_t offset, Value* index, int64_t bytes) {
  return b.offset(b.offset(scratch_memory_, offset), b.mul(b.convert(index, DType::Int64), bytes));
}

void EntryBuilder::clear(int64_t offset, int64_t bytes) {
  b.count(b.constant(DType::Int32, 0), bytes / int64_t{sizeof(uint32_t)},
          [&](Value* at) { b.store(element(offset, at, sizeof(uint32_t)), b.uint32(0)); });
}

void EntryBuilder::provide_arrays(const Function& function) {
  walk(function.root(), [this](const Op& op) {
    const Allocation* array = op.attributes.allocation.get();
    if (!array || array->space != Allocation::Space::Shared || arrays_.contains(array)) return;
    const int64_t offset = arrays_[array] = scratch.allocate(array->bytes());
    if (array->zeroed) clear(offset, array->bytes());
  });
}

void EntryBuilder::record_fault(const Op& fault, const Values& operands, Value* position,
                                Value* turn_x) {
  const auto record = [&](size_t offset, Value* value) {
    b.store(b.offset(fault_record_, offset), passes::report_word(b, value));
  };
  const auto values = std::span(operands).subspan(1);
  record(offsetof(FaultRecord, site),
         b.int64(passes::add_site(result_.fault_sites, fault, values)));
  record(offsetof(FaultRecord, position), position);
  record(offsetof(FaultRecord, block_x), turn_x);
  for (size_t at = 0; at < values.size(); ++at)
    record(offsetof(FaultRecord, values) + word_bytes * at, values[at]);
}

void EntryBuilder::return_faulted() {
  b.exit(b.function().root(), {b.constant(DType::Int32, cpu_entry_faulted)});
}

void EntryBuilder::finish() {
  b.exit(b.function().root(), {b.constant(DType::Int32, 0)});
  result_.scratch_bytes = scratch.bytes();
}

void EntryBuilder::Inliner::rewrite(const Op& op) {
  const Allocation* allocation = op.attributes.allocation.get();
  if (allocation && allocation->is_shared())
    return bind(op.result(), entry_.address_of(*allocation));
  switch (op.opcode) {
  case Opcode::DynamicSharedBytes: return bind(op.result(), entry_.dynamic_shared_bytes_);
  case Opcode::BlockIdx: return bind(op.result(), block_.at(op.imm()));
  case Opcode::BlockDim: return bind(op.result(), entry_.block_size.at(op.imm()));
  case Opcode::GridDim: return bind(op.result(), entry_.grid.at(op.imm()));
  case Opcode::Atomic: return is_unshared(op) ? update_in_place(op) : copy(op);
  default: return copy(op);
  }
}

void EntryBuilder::Inliner::update_in_place(const Op& atomic) {
  const Access access = Access::of(atomic.opcode, lookup_all(atomic.operands));
  Value* old = b.load(access.value->type, access.pointer);
  b.store(access.pointer, updated_element(b, atomic.imm<AtomicKind>(), old, access));
  bind(atomic.result(), old);
}

} // namespace ws::cpu
