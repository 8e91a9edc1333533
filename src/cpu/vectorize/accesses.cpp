// Loads, stores and atomics for a gang.
//
// Where the address is a progression, one scalar test shows that every lane, active or not, is in
// bounds and needs no wraparound; or that the active ones are, and the rest harmless to read. Then
// a load needs no mask, and a store needs one only if some lane is off. Everything else, and every
// gang that fails the test, goes lane by lane through the very access that a single thread would
// make.

#include "cpu/phases/scratch.h"
#include "cpu/tune/streaming.h"
#include "cpu/vectorize/progression.h"
#include "ir/atomics.h"

#include <algorithm>
#include <utility>

namespace ws::cpu {
namespace {

using namespace ir;

constexpr int64_t line_bytes = 64;
constexpr int64_t page_bytes = 4096;
constexpr int max_spacing = 4;
constexpr int64_t swap_bytes = 16;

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
    const bool has_runs =
        op_.opcode == Opcode::Atomic
            ? plan_update()
            : !stores_to_one_place && (plan(gang_.lanes) || plan(gang_.layout.lanes_per_line()));
    const auto access_runs = [&] {
      if (op_.opcode == Opcode::Atomic) return update_run();
      return access_.value ? store_runs() : load_runs();
    };
    Value* result = nullptr;
    if (has_runs) result = access_if_safe(gang_, op_, is_safe_, access_runs);
    else if (const std::optional<Value*> permuted = access_permuted(gang_, op_)) result = *permuted;
    else result = access_lane_by_lane(gang_, op_, !gang_.prefers_short_code);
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
    const auto is_constant = [](const Axis& axis) { return axis.index->is_constant(); };
    if (!access.value || !is_parameter(access_.pointer) || access.axes.empty() ||
        element_.is_pointer || !std::ranges::all_of(access_.axes, is_constant))
      return emit_access(b_, op_, access);
    // Every gang may be setting this flag. If each stored, the cores would fight over its cache
    // line.
    Value* old = b_.load(element_, {access.pointer, access.lane, access.axes, nullptr, nullptr,
                                    op_.attributes.symbol});
    b_.when(b_.ne(b_.reinterpret(old), b_.reinterpret(access.value)),
            [&] { emit_access(b_, op_, access); });
    return nullptr;
  }

  bool plan(int lanes_per_run) {
    runs_.clear();
    is_safe_ = b_.boolean(true);
    for (int first = 0; first < gang_.lanes; first += lanes_per_run)
      if (!plan_run({first, lanes_per_run})) return false;
    return !is_safe_->is(0);
  }

  /// Atomics on neighbouring elements are a load and a store if they need no lock. Otherwise
  /// several of them share one.
  bool plan_update() {
    const bool can_share_locks = gang_.unit.swaps_16_bytes && element_.bytes() >= 4;
    if (access_.expected || !(is_unshared(op_) || can_share_locks) || !plan(gang_.lanes) ||
        spacing_of(runs_[0]) != 1)
      return false;
    if (is_unshared(op_)) return true;
    require(gang_.is_full());
    require(b_.eq(b_.bit_and(b_.bitcast(runs_[0].address, DType::UInt64), swap_bytes - 1), 0));
    return true;
  }

  Value* update_by_swaps() {
    const Type piece = element_.with_lanes(static_cast<int>(swap_bytes / element_.bytes()));
    Value* values = b_.address(std::make_shared<Allocation>(
        Allocation{Allocation::Space::Stack, element_.bytes(), gang_.lanes}));
    b_.store(values, gang_.vector(access_.value));
    b_.count(b_.int64(0), gang_.lanes / piece.lanes, [&](Value* at) {
      Value* address = b_.offset(runs_[0].address, b_.mul(at, swap_bytes));
      Value* own = b_.offset(values, b_.mul(at, swap_bytes));
      const Access given{.value = b_.load(piece, own)};
      const auto attempt = [&](Op& loop, const Values& guess) {
        Value* old = b_.bitcast(guess[0], element_.dtype);
        Access swap = b_.access(
            address, {}, b_.reinterpret(updated_element(b_, op_.imm<AtomicKind>(), old, given)));
        swap.expected = guess[0];
        Value* found = b_.atomic(AtomicKind::CompareAndSwap, swap);
        b_.exit_if(b_.eq(gang_.hold(b_.ne(found, guess[0])), 0), loop, {old});
        return Values{found};
      };
      b_.store(own,
               b_.loop({b_.reinterpret(b_.load(piece, address))}, attempt, Hint::OverLanes)[0]);
    });
    return gang_.is_used(op_) ? b_.load(element_.with_lanes(gang_.lanes), values) : nullptr;
  }

  Value* update_run() {
    if (!is_unshared(op_)) return update_by_swaps();
    Value* old = b_.load(element_.with_lanes(gang_.lanes), runs_[0].address);
    const Access given{.value = gang_.vector(access_.value)};
    store_contiguous(runs_[0], updated_element(b_, op_.imm<AtomicKind>(), old, given));
    return gang_.is_used(op_) ? old : nullptr;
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

    const int spacing = spacing_of(run);
    if (gang_.prefers_short_code && spacing == 0 && !run.step->is(0)) return false;
    const bool is_window = access_.value ? std::abs(spacing) == 1 : spacing != 0;
    if (is_window && span.count == gang_.lanes && may_overhang(run))
      require_active_lanes(run, indices);
    else require_in_bounds(indices, b_.int64(0), b_.int64(span.count - 1));
    if (has_stray_pointers() || (access_.value && !is_window)) require(gang_.is_full());
    runs_.push_back(run);
    return true;
  }

  /// How many elements apart the lanes are, if that is few enough to load all between; else 0.
  int spacing_of(const Run& run) const {
    const Int128 bytes = run.step->is_constant() ? run.step->integer() : 0;
    const Int128 spacing = bytes % element_.bytes() == 0 ? bytes / element_.bytes() : 0;
    return spacing >= -1 && spacing <= max_spacing ? static_cast<int>(spacing) : 0;
  }

  int64_t window_bytes(const Run& run) const {
    return (std::abs(spacing_of(run)) * (run.span.count - 1) + 1) * element_.bytes();
  }

  Value* lowest_address(const Run& run) const {
    return b_.offset(run.address, spacing_of(run) < 0 ? element_.bytes() - window_bytes(run) : 0);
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
             window_bytes(run) <= Scratch::margin;
    const Value* pointer = access_.pointer;
    while (const Op* offset = defined_by(pointer, Opcode::Offset)) pointer = offset->operands[0];
    return is_parameter(pointer);
  }

  /// Around shared memory there is Scratch::margin. Elsewhere, a store is masked, and a load cannot
  /// fault within a page that an active lane reads.
  void require_active_lanes(const Run& run, std::vector<Index> indices) {
    if (!allocation_ && op_.opcode != Opcode::Store && !indices.empty()) {
      Value* in_page = b_.bit_and(b_.bitcast(lowest_address(run), DType::UInt64), page_bytes - 1);
      require(b_.bit_or(gang_.is_full(), b_.le(in_page, page_bytes - window_bytes(run))));
    }
    std::erase_if(indices, [](const Index& index) { return index.is_proved_for_active_lanes; });
    Value* leading = b_.assume(b_.emit(Opcode::LeadingZeros, DType::UInt32, {gang_.mask}), 0, 31);
    Value* first = b_.convert(gang_.lowest_lane(gang_.mask), DType::Int64);
    require_in_bounds(indices, first, b_.convert(b_.sub(31, leading), DType::Int64));
  }

  Value* load_runs() {
    if (!gang_.is_used(op_)) return nullptr;
    Values parts;
    for (const Run& run : runs_) {
      const Type type = element_.with_lanes(run.span.count);
      if (run.step->is(0))
        parts.push_back(b_.splat(b_.load(element_, run.address), run.span.count));
      else if (spacing_of(run) == 1) parts.push_back(b_.load(type, run.address));
      else if (spacing_of(run) == -1) parts.push_back(reversed(b_.load(type, lowest_address(run))));
      else if (spacing_of(run) > 1) parts.push_back(load_spaced(run));
      else if (Value* column =
                   runs_.size() == 1 ? gang_.tiles.load(op_, run.address, run.step) : nullptr)
        parts.push_back(column);
      else parts.push_back(load_strided(type, run));
    }
    return gang_.join(std::move(parts));
  }

  /// A stride that is only known at run time may be that of a column with no neighbours.
  Value* load_strided(Type type, const Run& run) {
    return b_.branch(
        b_.eq(run.step, element_.bytes()), [&] { return Values{b_.load(type, run.address)}; },
        [&] { return Values{b_.emit(Opcode::LoadStrided, type, {run.address, run.step})}; })[0];
  }

  Value* reversed(Value* vector) const {
    const int count = vector->type.lanes;
    return gang_.permute(vector, count, [&](int lane) { return count - 1 - lane; });
  }

  /// Each register is picked from several loads. The last one of all overlaps the one before, so
  /// that nothing is read past the last lane's element.
  Value* load_spaced(const Run& run) {
    const int spacing = spacing_of(run);
    const int count = std::min(run.span.count, gang_.lanes_per_register(element_));
    const int last_start = spacing * (run.span.count - 1) + 1 - count;
    Values registers;
    for (int first = 0; first < spacing * run.span.count; first += spacing * count) {
      Value* picked = b_.constant(element_.with_lanes(count), 0);
      for (int part = 0; part < spacing; ++part) {
        const int start = std::min(first + part * count, last_start);
        const auto pattern = [&](int lane) {
          return lane * spacing / count == part ? count + first + lane * spacing - start : lane;
        };
        Value* loaded = b_.load(picked->type, b_.offset(run.address, start * element_.bytes()));
        picked = gang_.permute(picked, count, pattern, loaded);
      }
      registers.push_back(picked);
    }
    return gang_.join(std::move(registers));
  }

  Value* store_runs() {
    Value* all = gang_.vector(access_.value);
    for (const Run& run : runs_) {
      const auto lane_of_run = [&](int at) { return run.span.first + at; };
      Value* part = runs_.size() == 1 ? all : gang_.permute(all, run.span.count, lane_of_run);
      if (std::abs(spacing_of(run)) == 1) store_contiguous(run, part);
      else b_.append(Opcode::StoreStrided, {run.address, run.step, part});
    }
    return nullptr;
  }

  void store_whole(Value* address, Value* vector) {
    const auto plain = [&] { return b_.store(address, vector), Values{}; };
    if (op_.opcode != Opcode::Store || op_.imm<StoreKind>() != StoreKind::Final ||
        op_.attributes.proof != BoundsProof::AllLanes || vector->type.bytes() < line_bytes)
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
    const bool is_reversed = spacing_of(run) < 0;
    if (is_reversed) vector = reversed(vector);
    Value* address = lowest_address(run);
    const auto whole = [&] { return store_whole(address, vector), Values{}; };
    const auto partial = [&] {
      Value* bits = b_.shr(gang_.mask, run.span.first);
      if (is_reversed)
        bits =
            b_.shr(b_.emit(Opcode::BitReverse, DType::UInt32, {bits}), warp_size - run.span.count);
      return store_some_lanes(gang_, op_, address, vector, bits), Values{};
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

Value* access_if_safe(const Gang& gang, const Op& op, Value* is_safe,
                      const std::function<Value*()>& fast) {
  if (is_safe->is(1)) return fast();
  const auto as_list = [](Value* value) { return value ? Values{value} : Values{}; };
  const Values results = gang.b.branch(
      is_safe, [&] { return as_list(fast()); },
      [&] { return as_list(access_lane_by_lane(gang, op, false)); }, Hint::Likely);
  return results.empty() ? nullptr : results[0];
}

void store_some_lanes(const Gang& gang, const Op& op, Value* address, Value* vector, Value* bits) {
  Builder& b = gang.b;
  const Type type = vector->type;
  // Writing back the inactive lanes is harmless only in memory that no other CPU thread sees.
  if (allocation_of(op.operands[0]))
    return b.store(address, b.select(gang.unpack(bits, type.lanes), vector, b.load(type, address)));
  if (type.scalar().bytes() >= gang.unit.min_masked_store_bytes)
    return void(b.append(Opcode::StoreMasked, {address, gang.unpack(bits, type.lanes), vector}));

  bits = b.bit_and(bits, (int64_t{1} << type.lanes) - 1);
  b.when(b.ne(bits, 0), [&] {
    const Gang::PerLane element = gang.spill(vector);
    const auto store = [&](Value* lane) -> Value* {
      Value* value = element(lane);
      return b.store(b.offset(address, b.mul(lane, type.scalar().bytes())), value), nullptr;
    };
    gang.for_each_lane(std::nullopt, store, bits);
  });
}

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
