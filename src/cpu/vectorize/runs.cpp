// Where an access's address is a progression, one scalar test shows that every lane, active or not,
// is in bounds and needs no wraparound; or that the active ones are, and the rest harmless to read.
// Then a load needs no mask, and a store needs one only if some lane is off.

#include "cpu/vectorize/runs.h"

#include "cpu/phases/scratch.h"

#include <algorithm>
#include <utility>

namespace ws::cpu {
namespace {

using namespace ir;

constexpr int64_t page_bytes = 4096;
constexpr int max_spacing = 4;

class RunPlanner {
public:
  RunPlanner(const Gang& gang, const Op& op)
      : gang_(gang), b_(gang.b), op_(op), access_(Access::of(op)),
        allocation_(allocation_of(access_.pointer)), is_safe_(b_.boolean(true)) {}

  std::optional<Runs> plan(int lanes_per_run) {
    for (int first = 0; first < gang_.lanes; first += lanes_per_run)
      if (!plan_run({first, lanes_per_run})) return std::nullopt;
    if (is_safe_->is(0)) return std::nullopt;
    return Runs{runs_, is_safe_};
  }

private:
  /// An axis's index in lane k of a run is `first + k * step`.
  struct Index {
    Value* first;
    Value* step;
    Value* extent;
    bool is_proved_for_active_lanes;
  };

  void require(Value* condition) { is_safe_ = b_.bit_and(is_safe_, condition); }

  bool plan_run(LaneSpan span) {
    const std::optional<Progression> pointer = find_progression(gang_, access_.pointer, span);
    if (!pointer) return false;
    require(pointer->holds);
    Run run{span, pointer->first, pointer->step, element_of(op_).bytes()};
    std::vector<Index> indices;
    for (const Axis& axis : access_.axes)
      if (!add_axis(axis, run, indices)) return false;

    const int spacing = run.spacing();
    if (gang_.prefers_short_code && spacing == 0 && !run.step->is(0)) return false;
    const bool is_window = access_.value ? std::abs(spacing) == 1 : spacing != 0;
    if (is_window && span.count == gang_.lanes && may_overhang(run))
      require_active_lanes(run, indices);
    else require_in_bounds(indices, b_.int64(0), b_.int64(span.count - 1));
    if (has_stray_pointers() || (access_.value && !is_window)) require(gang_.is_full());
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
    const BoundsProof proof = op_.attributes.proof;
    if (proof != BoundsProof::AllLanes || gang_.shape(axis.index).is_varying) {
      const bool is_proved = proof != BoundsProof::None || axis.is_surely_in_bounds();
      if (index->step->is(0) && axis.index->range.low < 0 && !is_proved)
        first = b_.select(b_.lt(first, 0), b_.add(first, extent), first);
      if (!is_proved || gang_.shape(axis.index).is_varying || !index->step->is(0))
        untested.push_back({first, index->step, extent, is_proved});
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
  bool may_overhang(const Run& run) const {
    if (allocation_)
      return allocation_->space == Allocation::Space::Shared &&
             run.window_bytes() <= Scratch::margin;
    const Value* pointer = access_.pointer;
    while (const Op* offset = defined_by(pointer, Opcode::Offset)) pointer = offset->operands[0];
    return is_parameter(pointer);
  }

  /// Around shared memory there is Scratch::margin. Elsewhere, a store is masked, and a load cannot
  /// fault within a page that an active lane reads.
  void require_active_lanes(const Run& run, std::vector<Index> indices) {
    if (!allocation_ && op_.opcode != Opcode::Store && !indices.empty()) {
      Value* in_page =
          b_.bit_and(b_.bitcast(run.lowest_address(b_), DType::UInt64), page_bytes - 1);
      require(b_.bit_or(gang_.is_full(), b_.le(in_page, page_bytes - run.window_bytes())));
    }
    std::erase_if(indices, [](const Index& index) { return index.is_proved_for_active_lanes; });
    Value* leading = b_.assume(b_.emit(Opcode::LeadingZeros, DType::UInt32, {gang_.mask}), 0, 31);
    Value* first = b_.convert(gang_.lowest_lane(gang_.mask), DType::Int64);
    require_in_bounds(indices, first, b_.convert(b_.sub(31, leading), DType::Int64));
  }

  const Gang& gang_;
  Builder& b_;
  const Op& op_;
  Access access_;
  const Allocation* allocation_;
  std::vector<Run> runs_;
  Value* is_safe_;
};

} // namespace

int Run::spacing() const {
  const Int128 bytes = step->is_constant() ? step->integer() : 0;
  const Int128 elements = bytes % element_bytes == 0 ? bytes / element_bytes : 0;
  return elements >= -1 && elements <= max_spacing ? static_cast<int>(elements) : 0;
}

int64_t Run::window_bytes() const {
  return (std::abs(spacing()) * (span.count - 1) + 1) * element_bytes;
}

Value* Run::lowest_address(Builder& b) const {
  return b.offset(address, spacing() < 0 ? element_bytes - window_bytes() : 0);
}

std::optional<Runs> plan_runs(const Gang& gang, const Op& access, int lanes_per_run) {
  return RunPlanner(gang, access).plan(lanes_per_run);
}

} // namespace ws::cpu
