// Loads, stores and atomics for a gang. Those that form runs (see runs.cpp) become vector accesses.
// Everything else, and every gang that fails its runs' test, goes lane by lane through the very
// access that a single thread would make.

#include "cpu/tune/streaming.h"
#include "cpu/vectorize/runs.h"
#include "ir/atomics.h"

#include <algorithm>

namespace ws::cpu {
namespace {

using namespace ir;

constexpr int64_t line_bytes = 64;
constexpr int64_t swap_bytes = 16;
constexpr int lanes_per_piece = 8;

/// Whether it follows from a quotient such as `t // half`, whose runs may be shorter than a gang.
bool has_period(const Gang& gang, const Value* value, int depth = 8) {
  const Op* op = value->op;
  if (!op || !op->is_pure() || depth == 0 || !gang.shape(value).is_varying) return false;
  if (op->opcode == Opcode::FloorDiv || op->opcode == Opcode::Shr) return true;
  return std::ranges::any_of(op->operands,
                             [&](const Value* x) { return has_period(gang, x, depth - 1); });
}

class AccessVectorizer {
public:
  AccessVectorizer(const Gang& gang, const Op& op)
      : gang_(gang), b_(gang.b), op_(op), access_(Access::of(op)), element_(element_of(op)) {}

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
    const bool often_fails = !gang_.prefers_short_code && !access_.axes.empty() &&
                             has_period(gang_, access_.axes.back().index);
    if (has_runs) result = access_if_safe(gang_, op_, is_safe_, access_runs, often_fails);
    else if (const std::optional<Value*> permuted = access_permuted(gang_, op_)) result = *permuted;
    else result = access_lane_by_lane(gang_, op_, !gang_.prefers_short_code);
    return result ? gang_.hold(result) : nullptr;
  }

private:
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
    std::optional<Runs> planned = plan_runs(gang_, op_, lanes_per_run);
    if (planned) runs_ = std::move(planned->runs), is_safe_ = planned->is_safe;
    return planned.has_value();
  }

  /// Atomics on neighbouring elements are a load and a store if they need no lock. Otherwise
  /// several of them share one.
  bool plan_update() {
    const bool can_share_locks = gang_.unit.swaps_16_bytes && element_.bytes() >= 4;
    if (access_.expected || !(is_unshared(op_) || can_share_locks) || !plan(gang_.lanes) ||
        runs_[0].spacing() != 1)
      return false;
    if (is_unshared(op_)) return true;
    Value* misalignment = b_.bit_and(b_.bitcast(runs_[0].address, DType::UInt64), swap_bytes - 1);
    is_safe_ = b_.bit_and(b_.bit_and(is_safe_, gang_.is_full()), b_.eq(misalignment, 0));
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

  Value* load_runs() {
    if (!gang_.is_used(op_)) return nullptr;
    Values parts;
    for (const Run& run : runs_) {
      const Type type = element_.with_lanes(run.span.count);
      if (run.step->is(0))
        parts.push_back(b_.splat(b_.load(element_, run.address), run.span.count));
      else if (run.spacing() == 1) parts.push_back(b_.load(type, run.address));
      else if (run.spacing() == -1)
        parts.push_back(reversed(b_.load(type, run.lowest_address(b_))));
      else if (run.spacing() > 1) parts.push_back(load_spaced(run));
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
    const int spacing = run.spacing();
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
      if (std::abs(run.spacing()) == 1) store_contiguous(run, part);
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
    const bool is_reversed = run.spacing() < 0;
    if (is_reversed) vector = reversed(vector);
    Value* address = run.lowest_address(b_);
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
  std::vector<Run> runs_;
  Value* is_safe_ = nullptr;
};

} // namespace

Value* access_if_safe(const Gang& gang, const Op& op, Value* is_safe,
                      const std::function<Value*()>& fast, bool often_fails) {
  if (is_safe->is(1)) return fast();
  const auto as_list = [](Value* value) { return value ? Values{value} : Values{}; };
  const Values results = gang.b.branch(
      is_safe, [&] { return as_list(fast()); },
      [&] { return as_list(access_lane_by_lane(gang, op, often_fails)); },
      often_fails ? Hint::None : Hint::Likely);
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
  // At the edge of an array, most of the active lanes lie in pieces that are wholly active.
  for (int first = 0; type.lanes > lanes_per_piece && first < type.lanes;
       first += lanes_per_piece) {
    const uint32_t piece = ((1U << lanes_per_piece) - 1) << first;
    Value* is_whole = b.eq(b.bit_and(bits, piece), piece);
    b.when(is_whole, [&] {
      b.store(b.offset(address, first * type.scalar().bytes()),
              gang.permute(vector, lanes_per_piece, [&](int lane) { return first + lane; }));
    });
    bits = b.select(is_whole, b.bit_xor(bits, piece), bits);
  }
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
