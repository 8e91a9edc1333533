// Tells the checker or the profiler of each access, wait and line, by an Event before it:
//
//   a[i] = x               Event(store, the address of a[i], x, i); a[i] = x
//   syncthreads()    =>    Event(arrive); syncthreads(); Event(depart)
//
// Events only read the kernel's values, so it computes what it did before.

#include "cpu/watch/instrument.h"

#include "analysis/provenance.h"
#include "cpu/watch/absent_values.h"
#include "ir/errors.h"
#include "ir/warps.h"
#include "passes/lower_accesses.h"
#include "passes/lower_reports.h"
#include "support/text.h"

#include <algorithm>

namespace ws::cpu {
namespace {

using namespace ir;

bool on_same_line(const Location& a, const Location& b) {
  return a && b && a->line == b->line && a->source == b->source;
}

bool is_float64_arithmetic(const Op& op) {
  const auto is_float64 = [](const Value* value) { return value->type == DType::Float64; };
  const bool computes = op.has(trait::computes) || op.opcode == Opcode::Libdevice;
  // GPUs flip a sign for free.
  return computes && op.opcode != Opcode::Neg &&
         (is_float64(op.result()) || std::ranges::any_of(op.operands, is_float64));
}

class Instrumenter final : public Rewriter {
public:
  Instrumenter(const Function& source, Builder& builder, Instrumentation& result)
      : Rewriter(source, builder), result_(result), provenance_(source),
        absent_(source, *this, builder), uses_(count_uses(source)),
        is_ordered_(
            traits_within(source.root()).has_any(trait::waits | trait::orders | trait::sleeps)) {
    result.plan.roots = provenance_.roots;
    result.plan.is_cooperative = traits_within(source.root()).has_any(trait::waits_for_grid);
  }

private:
  void rewrite(const Op& op) override {
    if (!receiver_) start();
    if (result_.profiles) note_line(op);
    if (Value* mark = result_.checks ? absent_.before(op) : nullptr)
      b.when(b.ne(mark, 0), [&] { event(op, {EventKind::AbsentValue}, {mark}); }, Hint::Unlikely);
    if (is_access(op)) note_access(op);
    if (result_.checks) return copy_checked(op);
    if (op.opcode != Opcode::ClaimStorage) copy(op);
  }

  void copy_checked(const Op& op) {
    if (op.opcode == Opcode::ClaimStorage) {
      const EventKind kind = op.imm() == 0 ? EventKind::ClaimStorage : EventKind::LeaveStorage;
      event(op, memory_site(kind, op.operands[0], 1), {lookup(op.operands[0])});
      return;
    }
    const bool is_barrier = op.has(trait::waits_for_block);
    int site = 0;
    result_.plan.orders_finely |= op.opcode == Opcode::Fence || (op.opcode == Opcode::SyncWarp &&
                                                                 !op.operands[0]->is(UINT32_MAX));
    if (op.opcode == Opcode::Fence)
      event(op, {EventKind::Fence, op.imm<FenceScope>() != FenceScope::Block ? 1 : 0});
    if (is_barrier)
      event(op, {EventKind::BarrierArrive,
                 barriers_.try_emplace(quote(op.location), barriers_.size()).first->second});
    if (is_warp_call(op))
      site = event(op, {EventKind::WarpArrive, meeting_kind(op)}, {lookup(op.operands[0])});
    copy(op);
    absent_.after(op, site);
    if (is_barrier) event(op, {EventKind::BarrierDepart, op.has(trait::waits_for_grid) ? 1 : 0});
    if (is_warp_call(op)) event(op, {EventKind::WarpDepart, meeting_kind(op)});
  }

  static int meeting_kind(const Op& call) {
    return call.opcode == Opcode::SyncWarp ? 0
                                           : 4 * static_cast<int>(call.opcode) + call.imm<int>();
  }

  void start() {
    receiver_ = b.function().add_parameter(b.function().root().body(), Type::pointer());
    block_ = b.int64(0);
    for (const int axis : {2, 1, 0}) {
      const auto read = [&](Opcode position) {
        return b.convert(b.emit(position, DType::Int32, {}, {.imm = axis}), DType::Int64);
      };
      block_ = b.add(b.mul(block_, read(Opcode::GridDim)), read(Opcode::BlockIdx));
    }
    event(source.root(), {EventKind::Start});
    for (int root = 0; root < std::ssize(provenance_.roots); ++root)
      if (const std::shared_ptr<const Allocation>& allocation = provenance_.allocations[root])
        event(source.root(), {EventKind::Declare, root}, {b.address(allocation)});
  }

  int event(const Op& op, EventSite site, const Values& values = {}) {
    const auto number = static_cast<int>(result_.plan.sites.size());
    if (number == max_event_sites)
      throw CompileError(op.location,
                         concat("a kernel that is checked or profiled can have ", max_event_sites,
                                " accesses, waits and lines"),
                         "Call device functions in loops instead of repeating the calls.");
    result_.plan.sites.push_back(std::move(site));
    result_.locations.push_back(op.location);
    result_.arrays.push_back(op.attributes.symbol);
    Values operands{receiver_, block_};
    for (Value* value : values)
      operands.push_back(value->type.is_pointer ? value : passes::report_word(b, value));
    b.append(Opcode::Event, std::move(operands), {.imm = number});
    return number;
  }

  EventSite memory_site(EventKind kind, const Value* pointer, int bytes) {
    EventSite site{.kind = kind, .bytes = bytes, .roots = provenance_.roots_of(pointer)};
    for (const int number : site.roots) {
      MemoryRoot& root = result_.plan.roots[number];
      root.is_written |= kind != EventKind::Load;
      root.granule =
          std::min(root.granule,
                   kind < EventKind::ClaimStorage ? bytes : static_cast<int>(root.element_bytes));
    }
    return site;
  }

  /// Whether the thread has surely made an access already that tells the checker as much. Generated
  /// code can read each of a few elements a thousand times, and events are slow to compile.
  bool is_repeated(const Op& op, const EventSite& site) {
    const bool is_local = std::ranges::all_of(site.roots, [&](int root) {
      return provenance_.roots[root].space == MemoryRoot::Space::Local;
    });
    const bool is_plain_load = op.opcode == Opcode::Load && op.imm<LoadKind>() != LoadKind::Bytes;
    const bool is_local_store = is_local && op.opcode == Opcode::Store;
    if (result_.profiles || !(is_local_store || (is_plain_load && (is_local || !is_ordered_))))
      return false;
    Values element(op.operands.begin(), op.operands.end() - (is_local_store ? 1 : 0));
    std::vector<const Op*>& earlier = accesses_[{std::move(element), site.bytes}];
    const auto covers = [&](const Op* other) {
      return other->parent->contains(op.parent) && (!is_local_store || other->opcode == op.opcode);
    };
    if (std::ranges::any_of(earlier, covers)) return true;
    earlier.push_back(&op);
    return false;
  }

  void note_access(const Op& op) {
    const Access access = Access::of(op.opcode, lookup_all(op.operands));
    const EventKind kind = op.opcode == Opcode::Load    ? EventKind::Load
                           : op.opcode == Opcode::Store ? EventKind::Store
                                                        : EventKind::Atomic;
    EventSite site =
        memory_site(kind, op.operands[0],
                    static_cast<int>((access.value ? access.value : op.result())->type.bytes()));
    if (site.roots.empty() || is_repeated(op, site)) return;
    site.detail = kind == EventKind::Atomic && uses_[op.result()->id] > 0 ? 1 : 0;
    site.rank = static_cast<int>(access.axes.size());
    site.copies_padding = kind == EventKind::Load && op.imm<LoadKind>() == LoadKind::Bytes;

    for (const Axis& axis : access.axes)
      if (result_.notes_negative_indices && !axis.index->is_constant() && axis.index->range.low < 0)
        b.when(
            b.lt(axis.index, 0), [&] { event(op, {EventKind::NegativeIndex}, {axis.index}); },
            Hint::Unlikely);

    const auto [address, in_bounds] = passes::locate(b, access);
    Values values{b.select(in_bounds, address, b.constant(Type::pointer(), 0))};
    if (kind == EventKind::Store) values.push_back(access.value);
    for (const Axis& axis : access.axes) values.push_back(passes::position_on(b, axis));
    event(op, std::move(site), values);
  }

  void note_line(const Op& op) {
    const std::vector<Op*>& ops = op.parent->ops;
    const bool is_code = !op.is_terminator() && op.opcode != Opcode::Assume;
    if (!op.location || !is_code || counted_.contains(&op)) return;
    int operations = 0;
    for (auto at = std::ranges::find(ops, &op);
         at != ops.end() && on_same_line((*at)->location, op.location); ++at) {
      counted_.insert(*at);
      operations += is_float64_arithmetic(**at) ? 1 : 0;
      // Fewer lanes may come out of it.
      if (!(*at)->regions.empty()) break;
    }
    event(op, {EventKind::Line, operations});
  }

  Instrumentation& result_;
  analysis::Provenance provenance_;
  AbsentValues absent_;
  std::vector<int> uses_;
  bool is_ordered_; ///< Threads may come to know of one another, or wait.
  std::map<std::pair<Values, int>, std::vector<const Op*>> accesses_;
  Value* receiver_ = nullptr;
  Value* block_ = nullptr;
  std::map<std::string, int> barriers_;
  std::set<const Op*> counted_;
};

} // namespace

FunctionPtr instrument(const Function& kernel, Instrumentation& result) {
  return rewritten<Instrumenter>(kernel, result);
}

} // namespace ws::cpu
