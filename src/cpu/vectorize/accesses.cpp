// Loads, stores and atomics for a gang.
//
// Where the address is a progression, one scalar test shows that every lane, active or not, is in
// bounds and needs no wraparound; or that the active ones are, and the rest harmless to read. Then
// a load needs no mask, and a store needs one only if some lane is off. Everything else, and every
// gang that fails the test, goes lane by lane through the very access that a single thread would
// make.

#include "cpu/tune/streaming.h"
#include "cpu/vectorize/progression.h"

#include <algorithm>
#include <utility>

namespace ws::cpu {
namespace {

using namespace ir;

constexpr int64_t line_bytes = 64;
constexpr int64_t page_bytes = 4096;

class AccessVectorizer {
public:
  AccessVectorizer(const Gang& gang, const Op& op)
      : gang_(gang), b_(gang.b), op_(op), access_(Access::of(op)),
        element_(access_.value ? access_.value->type : op.result()->type),
        allocation_(allocation_of(access_.pointer)) {}

  Value* run() {
    const auto is_uniform = [&](const Value* value) { return gang_.shape(value).is_uniform(); };
    if (op_.opcode != Opcode::Atomic && std::ranges::all_of(op_.operands, is_uniform))
      return once();

    const bool stores_to_one_place =
        access_.value && std::all_of(op_.operands.begin(), op_.operands.end() - 1, is_uniform);
    const bool has_runs = op_.opcode != Opcode::Atomic && !stores_to_one_place &&
                          (plan(gang_.lanes) || plan(gang_.layout.lanes_per_line()));
    Value* result = has_runs ? tested() : access_lane_by_lane(gang_, op_, true);
    return result ? gang_.hold(result) : nullptr;
  }

private:
  /// Part of the gang whose addresses are `address + k * step`.
  struct Run {
    LaneSpan span;
    Value* address;
    Value* step;
  };

  /// An axis's index in lane k of a run is `first + k * step`.
  struct Index {
    Value* first;
    Value* step;
    Value* extent;
    bool is_proved_for_active_lanes;
  };

  Value* once() {
    Values operands;
    for (const Value* operand : op_.operands) operands.push_back(gang_.held(operand));
    Access access = Access::of(op_.opcode, operands);
    access.lane = gang_.lowest_lane(gang_.mask);
    return emit_access(b_, op_, access);
  }

  bool plan(int lanes_per_run) {
    runs_.clear();
    is_safe_ = b_.boolean(true);
    for (int first = 0; first < gang_.lanes; first += lanes_per_run)
      if (!plan_run({first, lanes_per_run})) return false;
    return !is_safe_->is(0);
  }

  void require(Value* condition) { is_safe_ = b_.bit_and(is_safe_, condition); }

  bool plan_run(LaneSpan span) {
    const std::optional<Progression> pointer = find_progression(gang_, access_.pointer, span);
    if (!pointer) return false;
    require(pointer->holds);
    Run run{span, pointer->first, pointer->step};
    std::vector<Index> indices;
    for (const Axis& axis : access_.axes)
      if (!add_axis(axis, run, indices)) return false;

    const bool is_contiguous = run.step->is(element_.bytes());
    if (is_contiguous && span.count == gang_.lanes && may_overhang())
      require_active_lanes(run, indices);
    else require_in_bounds(indices, b_.int64(0), b_.int64(span.count - 1));
    if (has_stray_pointers() || (access_.value && !is_contiguous)) require(gang_.is_full());
    runs_.push_back(run);
    return true;
  }

  /// An inactive lane's pointer may be anything, unless it varies only by being to a local array.
  bool has_stray_pointers() const {
    const Value* pointer = access_.pointer;
    bool may_be_local = allocation_ && (allocation_->space == Allocation::Space::Shared ||
                                        allocation_->space == Allocation::Space::Stack);
    for (; defined_by(pointer, Opcode::Offset); pointer = pointer->op->operands[0]) {
      const Value* offset = pointer->op->operands[1];
      if (gang_.shape(offset).is_uniform()) continue;
      if (!std::exchange(may_be_local, false) || !is_lane_slot(offset)) return true;
    }
    return !gang_.shape(pointer).is_uniform();
  }

  bool is_lane_slot(const Value* offset) const {
    const int64_t slot = allocation_->element_bytes;
    return gang_.shape(offset).stride == slot &&
           offset->range.within(0, Int128{slot} * (gang_.lanes - 1));
  }

  bool add_axis(const Axis& axis, Run& run, std::vector<Index>& untested) {
    if (!gang_.shape(axis.extent).is_uniform() || !gang_.shape(axis.stride).is_uniform())
      return false;
    const std::optional<Progression> index = find_progression(gang_, axis.index, run.span);
    if (!index) return false;
    require(b_.bit_and(index->holds, is_moderate_step(b_, index->step)));

    Value* extent = gang_.held(axis.extent);
    Value* first = b_.convert(index->first, DType::Int64);
    // For inactive lanes, only an affine index is sure to be what was proved in bounds.
    if (!op_.attributes.is_in_bounds || gang_.shape(axis.index).is_varying) {
      if (index->step->is(0) && axis.index->range.low < 0)
        first = b_.select(b_.lt(first, 0), b_.add(first, extent), first);
      untested.push_back(
          {first, index->step, extent, axis.index->range.within(0, axis.extent->range.low - 1)});
    }
    Value* stride = gang_.held(axis.stride);
    run.address = b_.offset(run.address, b_.mul(first, stride));
    run.step = b_.add(run.step, b_.mul(index->step, stride));
    return true;
  }

  void require_in_bounds(std::span<const Index> indices, Value* first_lane, Value* last_lane) {
    for (const Index& index : indices)
      for (Value* lane : {first_lane, last_lane})
        require(b_.is_index_below(b_.add(index.first, b_.mul(index.step, lane)), index.extent));
  }

  /// Whether a vector may reach past the array in its inactive lanes. That is undefined in memory
  /// whose size LLVM knows, so it has to be an argument or the block's scratch.
  bool may_overhang() const {
    if (allocation_) return allocation_->space == Allocation::Space::Shared;
    const Value* pointer = access_.pointer;
    while (const Op* offset = defined_by(pointer, Opcode::Offset)) pointer = offset->operands[0];
    return is_parameter(pointer);
  }

  /// Around shared memory there is Scratch::margin. Elsewhere, a store is masked, and a load cannot
  /// fault within a page that an active lane reads.
  void require_active_lanes(const Run& run, std::vector<Index> indices) {
    if (!allocation_ && !access_.value && !indices.empty()) {
      Value* in_page = b_.bit_and(b_.bitcast(run.address, DType::UInt64), page_bytes - 1);
      require(
          b_.bit_or(gang_.is_full(), b_.le(in_page, page_bytes - gang_.lanes * element_.bytes())));
    }
    std::erase_if(indices, [](const Index& index) { return index.is_proved_for_active_lanes; });
    Value* leading = b_.assume(b_.emit(Opcode::LeadingZeros, DType::UInt32, {gang_.mask}), 0, 31);
    Value* first = b_.convert(gang_.lowest_lane(gang_.mask), DType::Int64);
    require_in_bounds(indices, first, b_.convert(b_.sub(31, leading), DType::Int64));
  }

  Value* tested() {
    const auto as_list = [](Value* value) { return value ? Values{value} : Values{}; };
    const auto fast = [&] { return as_list(access_.value ? store_runs() : load_runs()); };
    const auto slow = [&] { return as_list(access_lane_by_lane(gang_, op_, false)); };
    const Values results = is_safe_->is(1) ? fast() : b_.branch(is_safe_, fast, slow, Hint::Likely);
    return results.empty() ? nullptr : results[0];
  }

  Value* load_runs() {
    if (!gang_.is_used(op_)) return nullptr;
    Values parts;
    for (const Run& run : runs_) {
      const Type type = element_.with_lanes(run.span.count);
      if (run.step->is(0))
        parts.push_back(b_.splat(b_.load(element_, run.address), run.span.count));
      else if (run.step->is(element_.bytes())) parts.push_back(b_.load(type, run.address));
      else if (run.step->is(Int128{2} * element_.bytes())) parts.push_back(load_every_other(run));
      else parts.push_back(b_.emit(Opcode::LoadStrided, type, {run.address, run.step}));
    }
    for (size_t at = 0; at + 1 < parts.size(); at += 2)
      parts.push_back(
          gang_.permute(parts[at], 2 * parts[at]->type.lanes, std::identity{}, parts[at + 1]));
    return parts.back();
  }

  /// Two loads that overlap by an element, so that neither reads past the last lane's.
  Value* load_every_other(const Run& run) {
    const int count = run.span.count;
    const Type type = element_.with_lanes(count);
    Value* low = b_.load(type, run.address);
    Value* high = b_.load(type, b_.offset(run.address, (count - 1) * element_.bytes()));
    return gang_.permute(
        low, count, [&](int lane) { return 2 * lane < count ? 2 * lane : 2 * lane + 1; }, high);
  }

  Value* store_runs() {
    Value* all = gang_.vector(access_.value);
    for (const Run& run : runs_) {
      const auto lane_of_run = [&](int at) { return run.span.first + at; };
      Value* part = runs_.size() == 1 ? all : gang_.permute(all, run.span.count, lane_of_run);
      if (run.step->is(element_.bytes())) store_contiguous(run, part);
      else b_.append(Opcode::StoreStrided, {run.address, run.step, part});
    }
    return nullptr;
  }

  void store_whole(Value* address, Value* vector) {
    const auto plain = [&] { return b_.store(address, vector), Values{}; };
    if (op_.imm<StoreKind>() != StoreKind::Final || !op_.attributes.is_in_bounds ||
        vector->type.bytes() < line_bytes)
      return void(plain());
    Access array = access_;
    for (Axis& axis : array.axes) axis.extent = gang_.held(axis.extent);
    const auto streaming = [&] {
      b_.append(Opcode::Store, b_.access(address, {}, vector).operands(),
                Attributes::of(StoreKind::Streaming));
      return Values{};
    };
    Value* is_large = is_beyond_cache(b_, array, element_.bytes());
    b_.branch(b_.bit_and(is_large, can_bypass_cache(b_, gang_.layout, address)), streaming, plain);
  }

  void store_contiguous(const Run& run, Value* vector) {
    const auto whole = [&] { return store_whole(run.address, vector), Values{}; };
    const auto partial = [&] {
      Value* active = gang_.unpack(b_.shr(gang_.mask, run.span.first), run.span.count);
      // Writing back the inactive lanes is harmless only in memory that no other CPU thread sees.
      if (allocation_)
        b_.store(run.address, b_.select(active, vector, b_.load(vector->type, run.address)));
      else b_.append(Opcode::StoreMasked, {run.address, active, vector});
      return Values{};
    };
    b_.branch(gang_.is_full(), whole, partial);
  }

  const Gang& gang_;
  Builder& b_;
  const Op& op_;
  Access access_;
  Type element_;
  const Allocation* allocation_;
  std::vector<Run> runs_;
  Value* is_safe_ = nullptr;
};

} // namespace

void vectorize_prefetch(const Gang& gang, const Op& op) {
  const analysis::Shape shape = gang.shape(op.operands[0]);
  if (shape.is_varying || shape.stride <= 0 || shape.stride > 16 ||
      !gang.shape(op.operands[1]).is_uniform())
    return;
  Builder& b = gang.b;
  Value* first = gang.held(op.operands[0]);
  Value* bypasses = b.bit_and(gang.held(op.operands[1]), can_bypass_cache(b, gang.layout, first));
  b.when(b.bit_not(bypasses), [&] {
    for (int64_t at = 0; at < shape.stride * gang.lanes; at += line_bytes)
      b.append(Opcode::Prefetch, {b.offset(first, at), b.boolean(false)});
  });
}

Value* vectorize_access(const Gang& gang, const Op& op) { return AccessVectorizer(gang, op).run(); }

} // namespace ws::cpu
