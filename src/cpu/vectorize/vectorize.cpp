// Turns one thread's code into one gang's. Only values that vary become vectors:
//
//   if i < n:                  mask &= the lanes with first_i + lane < n
//       a[i] = x * 2     =>    if mask != 0: store the vector x * 2 at a[first_i], under the mask
//
// Pure ops are total, so inactive lanes may compute anything, and all else is done under the mask.
// This file has the control flow; arithmetic, accesses and warp calls have their own.
//
// An op that is not divergent keeps its shape: its branches are real, and all active lanes take
// them together. In a divergent op, an Exit cannot jump, since other lanes still have work to do
// inside. It records its lanes and their values in the op's accumulators, and then skips to the end
// of the nearest divergent region, where the next group of lanes takes over.

#include "cpu/vectorize/vectorize.h"

#include "cpu/tune/cost.h"
#include "cpu/vectorize/access_groups.h"
#include "cpu/vectorize/steady_loads.h"
#include "types/argument_type.h"

#include <algorithm>
#include <utility>

namespace ws::cpu {
namespace {

using namespace ir;

/// Whether the loop is little more than a shuffle by a changing distance, as in a warp reduction.
/// Unrolled, each such shuffle is one fixed permutation.
bool has_stepping_shuffle(const Op& loop) {
  constexpr size_t max_ops = 24;
  const std::vector<Op*>& ops = loop.body().ops;
  return ops.size() <= max_ops && std::ranges::any_of(ops, [&](const Op* op) {
           return op->opcode == Opcode::Shuffle && op->operands[2]->region == &loop.body();
         });
}

bool is_empty(const Region& arm) { return arm.ops.front()->target == arm.owner; }

/// The bits in the widest lanes that the code loads, stores or has floats in, up to 32. Integers in
/// narrower lanes than those would only have to be widened again.
int widest_data(const Function& code, const analysis::Uniformity& uniformity) {
  int64_t bytes = 1;
  walk(code.root(), [&](const Op& op) {
    const Value* data = op.results.empty() ? nullptr : op.result();
    if (op.opcode == Opcode::Store) data = op.operands.back();
    if (data && uniformity.shape(data).is_varying && (is_access(op) || data->type.is_float()))
      bytes = std::max(bytes, data->type.bytes());
  });
  return static_cast<int>(std::min<int64_t>(8 * bytes, 32));
}

/// The range of a structured op's result, or of all that a loop's parameter is given.
Range received_range(const Value* receiver) {
  if (receiver->op) return receiver->range;
  const Op& loop = *receiver->region->owner;
  const Values& parameters = loop.body().parameters;
  const auto at = std::ranges::find(parameters, receiver) - parameters.begin();
  const Range first = loop.operands[at]->range;
  return repeated_values(loop) ? hull(first, (*repeated_values(loop))[at]->range) : first;
}

class Vectorizer final : public Rewriter {
public:
  Vectorizer(const Function& source, Builder& builder, const GangLayout& layout,
             const GangConvergence& convergence, size_t phase, VectorUnit unit,
             bool lines_share_rows)
      : Rewriter(source, builder), convergence_(convergence),
        uniformity_(convergence.phases[phase]),
        gang_(source, *this, builder, layout, uniformity_, unit), groups_(gang_, source),
        steady_loads_(gang_, source), data_bits_(widest_data(source, uniformity_)) {
    gang_.mask = b.emit(Opcode::GangMask, DType::UInt32);
    gang_.tiles.prepare(source, lines_share_rows);
    gang_.prefers_short_code = has_many_scattered_accesses(source, uniformity_);
    if (uniformity_.is_divergent(source.root()))
      meetings_.push_back({&source.root(), &b.function().root()});
  }

private:
  /// A divergent op that is being built: the place where its lanes meet again.
  struct Meeting {
    const Op* op;
    Op* region_end = nullptr; ///< Where control goes once the current region has no lanes left.
    std::optional<Variable> arrived = {};
    std::vector<Variable> results = {};
    bool has_arrivals = false;
  };

  void rewrite(const Op& op) override {
    if (op.is_structured())
      return uniformity_.is_divergent(op) ? rewrite_divergent(op) : rewrite_convergent(op);
    if (op.is_pure()) return bind(op.result(), vectorize_arithmetic(gang_, op));
    if (op.opcode == Opcode::AllInGang)
      return bind(op.result(), holds_in_all_lanes(gang_, op.operands[0]));
    if (is_access(op) || op.has(trait::sees_warp)) {
      Value* result = is_access(op) ? access(op) : vectorize_warp_op(gang_, op);
      if (result) bind(op.result(), result);
      return;
    }
    switch (op.opcode) {
    case Opcode::Exit: return rewrite_exit(op);
    case Opcode::Repeat: return b.repeat(carried(*op.enclosing(), op.operands));
    case Opcode::Sleep: return copy_with(op, {b.uint32(0)});
    case Opcode::Prefetch: return vectorize_prefetch(gang_, op);
    case Opcode::Check: return rewrite_check(op);
    case Opcode::Event: return rewrite_event(op);
    case Opcode::Save: return rewrite_save(op);
    case Opcode::Restore: return bind(op.result(), restore(op.imm(), op.result()->type));
    case Opcode::Park: return copy_with(op, {gang_.mask});
    default: return copy(op);
    }
  }

  Value* access(const Op& op) {
    if (groups_.has(op)) return groups_.vectorize(op);
    return steady_loads_.has(op) ? steady_loads_.vectorize(op) : vectorize_access(gang_, op);
  }

  Values held_like(const Values& receivers, const Values& given) {
    Values held;
    for (size_t at = 0; at < given.size(); ++at)
      held.push_back(travels_narrow(receivers[at])
                         ? gang_.vector_as(given[at], travelling_type(receivers[at]).dtype)
                         : gang_.held_as(given[at], gang_.shape(receivers[at])));
    return held;
  }

  /// The type of the lanes in which a result or a parameter is handed over.
  Type travelling_type(const Value* receiver) const {
    const Type type = receiver->type;
    if (!type.is_integral() || type.bytes() < 8 || !gang_.shape(receiver).is_varying) return type;
    return narrowest_dtype(received_range(receiver), data_bits_).value_or(type.dtype);
  }

  bool travels_narrow(const Value* receiver) const {
    return travelling_type(receiver) != receiver->type;
  }

  void receive(const Value* receiver, Value* held) {
    bind(receiver, travels_narrow(receiver) ? b.convert(held, receiver->type.dtype) : held);
  }

  bool carries_mask(const Op& loop) const {
    return uniformity_.is_divergent(loop) || uniformity_.loses_threads(loop);
  }

  Values carried(const Op& loop, const Values& given) {
    Values values = held_like(loop.body().parameters, given);
    if (carries_mask(loop)) values.push_back(gang_.mask);
    return values;
  }

  Op* open_like(const Op& op) {
    if (op.opcode != Opcode::Loop)
      return b.open(op.opcode, lookup_all(op.operands), op.imm<Hint>());
    gang_.tiles.enter(op);
    steady_loads_.enter(op);
    const Hint hint = has_stepping_shuffle(op) ? Hint::Unroll : op.imm<Hint>();
    return b.open(Opcode::Loop, carried(op, op.operands), hint);
  }

  void rewrite_region(const Region& region, Region& twin, Value* mask) {
    const Op& op = *region.owner;
    gang_.mask = op.opcode == Opcode::Loop && carries_mask(op) ? twin.parameters.back() : mask;
    const bool outer_preference =
        std::exchange(gang_.prefers_short_code, gang_.prefers_short_code || is_rare(region));
    b.inside(twin, [&] {
      for (size_t at = 0; at < region.parameters.size(); ++at)
        receive(region.parameters[at], twin.parameters[at]);
      rewrite_ops(region);
    });
    gang_.prefers_short_code = outer_preference;
  }

  void rewrite_convergent(const Op& op) {
    Value* entering = gang_.mask;
    Op* twin = replacement(op) = open_like(op);
    for (size_t at = 0; at < op.regions.size(); ++at)
      rewrite_region(*op.regions[at], *twin->regions[at], entering);
    b.close(*twin);
    if (b.is_terminated()) return;
    for (size_t at = 0; at < op.results.size(); ++at) receive(op.results[at], twin->results[at]);
    gang_.mask = uniformity_.loses_threads(op) ? twin->results.back() : entering;
  }

  void rewrite_divergent(const Op& op) {
    Value* entering = gang_.mask;
    Meeting& meeting = meetings_.emplace_back(Meeting{&op});
    if (uniformity_.loses_threads(op)) meeting.arrived.emplace(b, b.uint32(0));
    for (const Value* result : op.results)
      meeting.results.emplace_back(
          b, b.constant(gang_.held_type(travelling_type(result), gang_.shape(result)), 0));

    if (op.opcode == Opcode::If) {
      Value* taking = b.bit_and(entering, gang_.bits(op.operands[0]));
      const std::array masks{taking, b.bit_xor(entering, taking)};
      // An empty arm goes first, so that its values need no test and no blend.
      const size_t first = is_empty(*op.regions[1]) ? 1 : 0;
      for (const size_t arm : {first, 1 - first}) rewrite_arm(*op.regions[arm], masks.at(arm));
    } else {
      meeting.region_end = open_like(op);
      rewrite_region(op.body(), meeting.region_end->body(), entering);
      b.close(*meeting.region_end);
    }

    const Meeting met = std::move(meeting);
    meetings_.pop_back();
    if (b.is_terminated()) return;
    for (size_t at = 0; at < op.results.size(); ++at)
      receive(op.results[at], met.results[at].get());
    gang_.mask = met.arrived ? met.arrived->get() : entering;
    if (met.arrived) b.exit_if(b.eq(gang_.mask, 0), *meetings_.back().region_end);
  }

  void rewrite_arm(const Region& arm, Value* mask) {
    Op* guard = meetings_.back().region_end =
        b.open(Opcode::If, {is_empty(arm) ? b.boolean(true) : b.ne(mask, 0)});
    rewrite_region(arm, *guard->regions[0], mask);
    b.inside(*guard->regions[1], [&] { b.exit(*guard); });
  }

  void rewrite_exit(const Op& exit) {
    const Op& target = *exit.target;
    Values values = held_like(target.results, exit.operands);
    if (!uniformity_.is_divergent(target)) {
      if (uniformity_.loses_threads(target)) values.push_back(gang_.mask);
      return b.exit(*replacement(target), std::move(values));
    }

    Meeting& meeting = *std::ranges::find(meetings_, &target, &Meeting::op);
    const bool is_first = !std::exchange(meeting.has_arrivals, true) && !may_run_repeatedly(exit);
    for (size_t at = 0; at < values.size(); ++at) {
      const Variable& result = meeting.results[at];
      result.set(is_first
                     ? values[at]
                     : gang_.blend(target.results[at]->type, gang_.mask, values[at], result.get()));
    }
    if (meeting.arrived) meeting.arrived->set(b.bit_or(meeting.arrived->get(), gang_.mask));
    b.exit(*meetings_.back().region_end);
  }

  void rewrite_check(const Op& check) {
    Value* failing = b.bit_and(gang_.mask, b.bit_not(gang_.bits(check.operands[0])));
    const auto fault = [&] {
      Values report{gang_.lowest_lane(failing)};
      for (const Value* value : std::span(check.operands).subspan(2))
        report.push_back(gang_.per_lane(value)(report[0]));
      b.append(Opcode::Fault, std::move(report), check.attributes);
    };
    b.when(b.ne(failing, 0), fault, Hint::Unlikely);
  }

  void rewrite_event(const Op& event) {
    constexpr int64_t row_bytes = sizeof(uint64_t) * warp_size;
    Value* rows = b.address(event_rows_);
    for (size_t at = 2; at < event.operands.size(); ++at)
      b.store(b.offset(rows, (at - 2) * row_bytes), gang_.vector(event.operands[at]));
    b.append(Opcode::HostCall,
             {lookup(event.operands[0]), lookup(event.operands[1]),
              b.constant(DType::Int32, event.imm()), gang_.layout.gang(b), gang_.mask, rows});
  }

  Value* restore(int64_t slot, Type type) {
    return b.emit(Opcode::Restore, gang_.held_type(type, convergence_.slots.at(slot)), {},
                  {.imm = slot});
  }

  void rewrite_save(const Op& save) {
    const Type type = save.operands[0]->type;
    Value* value = gang_.held_as(save.operands[0], convergence_.slots.at(save.imm()));
    if (!convergence_.waits_as_one)
      value = gang_.blend(type, gang_.mask, value, restore(save.imm(), type));
    copy_with(save, {value});
  }

  const GangConvergence& convergence_;
  const analysis::Uniformity& uniformity_;
  Gang gang_;
  AccessGroups groups_;
  SteadyLoads steady_loads_;
  int data_bits_;
  std::deque<Meeting> meetings_;
  /// An event gives at most an address, a value and the indices.
  std::shared_ptr<const Allocation> event_rows_ = std::make_shared<Allocation>(Allocation{
      Allocation::Space::Stack, sizeof(uint64_t), int64_t{warp_size} * (2 + max_array_rank)});
};

} // namespace

FunctionPtr vectorize(const Function& phase, size_t index, const GangLayout& layout,
                      const GangConvergence& convergence, VectorUnit unit, bool lines_share_rows) {
  return rewritten<Vectorizer>(phase, layout, convergence, index, unit, lines_share_rows);
}

} // namespace ws::cpu
