#include "derive/forward_sweep.h"

namespace ws::derive {

using namespace ir;

namespace {

bool is_local_array(const Op& op) {
  const Allocation* memory = op.attributes.allocation.get();
  return memory && memory->space == Allocation::Space::Local && memory->count > 1;
}

} // namespace

ForwardSweep::ForwardSweep(const Function& source, Builder& builder, const ReversePlan& plan,
                           const SavedValues& saved, std::span<const int64_t> room)
    : StructuredRewriter(source, builder), plan(plan), saved(saved), room_(room),
      // Either all local arrays are interleaved, or none is.
      interleaves_(contains(source.root(), Opcode::LocalInterleave) ||
                   !contains_if(source.root(), is_local_array)) {}

Variable ForwardSweep::new_counter() {
  return {b, b.int64(0),
          b.address(std::make_shared<const Allocation>(
              Allocation{Allocation::Space::Local, sizeof(int64_t)}))};
}

void ForwardSweep::start() {
  copy_parameters();
  b.location = source.root().body().ops.front()->location;
  for (size_t at = 0; at < saved.open_loops.size(); ++at) cursors_.push_back(new_counter());
  slot = b.int64(0);
}

void ForwardSweep::emit_counting_kernel() {
  start();
  Function& kernel = b.function();
  Value* counts = kernel.add_parameter(b.region(), Type::pointer());
  for (int word = 0; word < 2; ++word) kernel.add_parameter(b.region(), DType::Int64);
  for (size_t at = 0; at < saved.open_loops.size(); ++at) most_rounds_.push_back(new_counter());
  sweep(ops_of(source.root().body()), Purpose::Count);
  for (size_t at = 0; at < most_rounds_.size(); ++at) {
    const Axis axis{b.int64(at), b.int64(most_rounds_.size()), b.int64(sizeof(int64_t))};
    b.atomic(AtomicKind::Max, b.access(counts, {axis}, most_rounds_[at].get()));
  }
  b.exit(kernel.root());
}

void ForwardSweep::sweep(std::span<Op* const> ops, Purpose purpose) {
  const Purpose outer = std::exchange(purpose_, purpose);
  rewrite_all(ops);
  purpose_ = outer;
}

void ForwardSweep::rewrite(const Op& op) {
  if (plan.is_linear(op) || plan.undoes(op) || (op.opcode == Opcode::Check && has_run_before))
    return;
  if (op.opcode == Opcode::If) rewrite_branch(op);
  else if (op.opcode == Opcode::Loop) rewrite_loop(WhileLoop(op));
  else copy(op);
}

/// What is saved in an arm becomes a result, so that it can be seen afterwards.
void ForwardSweep::rewrite_branch(const Op& op) {
  ValueSet exported;
  if (purpose_ == Purpose::Save)
    for (const Region* arm : op.regions) exported.merge(plan.saved_in(*arm));
  const auto emit_arm = [&](const Region& arm) {
    rewrite_all(ops_of(arm));
    Values results = kept(op.results, results_of(arm));
    for (const Value* value : exported)
      results.push_back(arm.contains(value->region) ? lookup(value) : b.constant(value->type, 0));
    return results;
  };
  const Values results = b.branch(
      lookup(op.operands[0]), [&] { return emit_arm(*op.regions[0]); },
      [&] { return emit_arm(*op.regions[1]); }, op.imm<Hint>());
  bind_results(op.results, results);
  auto next = results.end() - std::ssize(exported);
  for (const Value* value : exported) bind(value, *next++);
}

void ForwardSweep::reset_cursors_in(const Op& loop) {
  walk(loop, [&](const Op& op) {
    if (const SavedValues::Loop* inner = saved.of(op); inner && inner->has_cursor)
      set_cursor(*inner, b.int64(0));
  });
}

void ForwardSweep::rewrite_loop(const WhileLoop& loop) {
  const bool is_replayed = plan.is_replayed(loop.op);
  const Purpose inside = is_replayed && purpose_ == Purpose::Save ? Purpose::Compute : purpose_;
  const SavedValues::Loop* own = purpose_ == Purpose::Compute ? nullptr : saved.of(loop.op);
  Value* first = own ? first_slot(*own) : nullptr;
  Value* outer_slot = slot;
  const auto goes_on = [&](const Values& parameters) { return start_round(loop, parameters); };
  const auto next = [&](const Values& parameters) {
    if (is_replayed && purpose_ == Purpose::Count) reset_cursors_in(loop.op);
    const bool saves = own && purpose_ == Purpose::Save;
    if (saves) {
      Value* index = b.add(first, parameters.back());
      b.location = loop.op.location;
      if (!own->max_rounds)
        b.check(b.lt(index, saved.slots_of(*own, room_)), FaultKind::SavedValues);
      set_slot(*own, index);
    }
    sweep(loop.body, inside);
    for (const Value* value : saves ? own->values : ValueSet{}) {
      Access place = place_of(value, *own);
      place.value = lookup(value);
      b.store(place);
    }
    return kept(loop.parameters, loop.next);
  };
  bind_loop_results(
      loop, emit_while(b, kept(loop.parameters, loop.initial), goes_on, next, loop.op.imm<Hint>()));
  slot = outer_slot;
  if (!own || own->max_rounds) return;
  Value* end = b.add(first, rounds_of(loop));
  if (own->has_cursor) set_cursor(*own, end);
  if (purpose_ != Purpose::Count) return;
  const Variable& most = most_rounds_[own->open_index];
  most.set(b.max(most.get(), end));
}

Value* ForwardSweep::rounds_between(Value* start, const Bounds& bounds) {
  Value* step = lookup(bounds.step);
  Value* distance = b.max(b.sub(b.max(lookup(bounds.stop), start), start), 0);
  return b.floor_div(b.add(distance, b.sub(step, 1)), step);
}

Value* ForwardSweep::rounds_of(const WhileLoop& loop) {
  const std::optional<Bounds> bounds = Bounds::of(loop);
  return bounds ? rounds_between(lookup(bounds->start), *bounds) : lookup(loop.rounds());
}

Value* ForwardSweep::first_slot(const SavedValues::Loop& loop) {
  if (loop.has_cursor) return cursors_.at(loop.open_index).get();
  return loop.max_rounds && loop.outer ? b.mul(slot, *loop.max_rounds) : b.int64(0);
}

Value* ForwardSweep::interleave() {
  return interleaves_ ? b.emit(Opcode::LocalInterleave, DType::Int64) : b.int64(1);
}

Access ForwardSweep::place_of(const Value* value, const SavedValues::Loop& loop) {
  const int64_t slots = saved.slots_of(loop, room_);
  const int64_t bytes = value->type.bytes();
  std::shared_ptr<const Allocation>& array = arrays_[value];
  if (!array)
    array = std::make_shared<const Allocation>(Allocation{Allocation::Space::Local, bytes, slots});
  Access place = b.access(b.address(array), {{slot, b.int64(slots), b.mul(interleave(), bytes)}});
  place.name = "the saved values";
  return place;
}

} // namespace ws::derive
