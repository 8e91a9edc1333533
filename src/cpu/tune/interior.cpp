// Most blocks lie far from the edges of their arrays. Their threads all agree on tests such as
// `i < n`, and all their indices are in bounds. This gives a phase a second body for those:
//
//   if i < n:                  if IsInterior:      the block's highest i is below n and a.size
//       a[i] = 0         =>        a[i] = 0        with no test and no bounds check
//                              elif i < n:
//                                  a[i] = 0
//
// The scheduler evaluates the test once for a block. It bounds each value over every lane of every
// gang, so the second body drops only tests whose outcome it has proved. Any op may be in the
// phase.

#include "cpu/tune/interior.h"

#include "analysis/loops.h"
#include "cpu/tune/block_values.h"
#include "cpu/tune/cost.h"
#include "ir/rewriter.h"
#include "optimize/simplify.h"

#include <algorithm>

namespace ws::cpu {
namespace {

using namespace ir;

/// A second body doubles the time to compile, so it has to be small, and save this share.
constexpr size_t max_phase_ops = 600;
constexpr double min_saved_share = 0.1;
constexpr double cost_of_a_test = 8;
constexpr int max_halo = 8;

/// What may be taken for granted in an interior block, and the test for one.
class Interior {
public:
  Interior(const Function& phase, Builder& builder, const std::set<int64_t>& uniform_slots)
      : b_(builder), values_(phase, builder, builder.function().parameters(), uniform_slots),
        test(builder.boolean(true)) {
    visit(phase.root().body(), {b_.boolean(true), true});
  }

private:
  Builder& b_;
  BlockValues values_;

public:
  Value* test;
  double saved_cost = 0;
  std::map<const Op*, Value*> decided;       ///< Comparisons, and their outcome for the block.
  std::map<const Op*, const Value*> passing; ///< Ops that only pass on an operand.
  std::set<const Op*> in_bounds;

private:
  struct Path {
    Value* may_run;
    bool is_exact; ///< No other condition stands in the way.
  };

  void visit(const Region& region, Path path) {
    for (const Op* op : region.ops) {
      values_.visit(*op);
      if (is_indexed_access(*op)) prove_bounds(*op, path);
      else if (op->is_pure() && op->operands.size() == 2) decide(*op, path);
      for (const Region* inner : op->regions) visit(*inner, path_into(*inner, path));
      values_.finish(*op);
    }
  }

  Path path_into(const Region& region, Path outer) {
    const Op& owner = *region.owner;
    if (owner.opcode != Opcode::If) return outer;
    Value* condition = values_.uniform(owner.operands[0]);
    if (!condition) return {outer.may_run, false};
    if (&region != owner.regions[0]) condition = b_.bit_not(condition);
    return {b_.bit_and(outer.may_run, condition), outer.is_exact};
  }

  bool require(Value* condition, const Op& op, Path path) {
    if (condition->is(0)) return false;
    test = b_.bit_and(test, b_.bit_or(condition, b_.bit_not(path.may_run)));
    if (!condition->is(1)) saved_cost += cost_of_a_test * frequency(op);
    return true;
  }

  void prove_bounds(const Op& op, Path path) {
    Value* holds = b_.boolean(true);
    for (const Axis& axis : Access::of(op).axes) {
      const std::optional<Bounds> index = values_.bounds(axis.index);
      Value* extent = values_.uniform(axis.extent);
      if (!index || !extent) return;
      Value* fits = b_.bit_and(index->holds, b_.le(0, index->low));
      fits = b_.bit_and(fits, b_.lt(index->high, extent));
      // As in `if t < n: a[t]`, which would fail the test in every block.
      if (!path.is_exact && !values_.moves(axis.index) && !fits->is(1)) return;
      holds = b_.bit_and(holds, fits);
    }
    if (require(holds, op, path)) in_bounds.insert(&op);
  }

  /// For an op on a moving position and a limit.
  void decide(const Op& op, Path path) {
    const bool limit_is_left = values_.uniform(op.operands[0]) != nullptr;
    const Value* position = op.operands[limit_is_left ? 1 : 0];
    const Value* limit = op.operands[limit_is_left ? 0 : 1];
    if (!values_.uniform(limit) || values_.uniform(position) || !values_.moves(position)) return;
    const std::optional<Bounds> x = values_.bounds(op.operands[0]);
    const std::optional<Bounds> y = values_.bounds(op.operands[1]);
    if (!x || !y) return;
    const auto given = [&](Value* condition) {
      return require(b_.bit_and(b_.bit_and(x->holds, y->holds), condition), op, path);
    };
    const auto settle = [&](Value* always, Value* never) {
      const std::optional<bool> is_below = usually_below(limit);
      if (is_below && (op.opcode == Opcode::Lt || op.opcode == Opcode::Le)) {
        const bool holds = *is_below != limit_is_left;
        if (given(holds ? always : never))
          values_.set_uniform(op.result(), decided[&op] = b_.boolean(holds));
      } else if (given(b_.bit_or(always, never))) {
        values_.set_uniform(op.result(), decided[&op] = always);
      }
    };
    const auto pass_on = [&](Value* condition) {
      if (given(condition)) values_.set_same(op.result(), passing[&op] = position);
    };
    const auto apart = [&] {
      Value* is_below = b_.lt(x->high, y->low);
      return b_.bit_or(is_below, b_.lt(y->high, x->low));
    };
    switch (op.opcode) {
    case Opcode::Lt: return settle(b_.lt(x->high, y->low), b_.le(y->high, x->low));
    case Opcode::Le: return settle(b_.le(x->high, y->low), b_.lt(y->high, x->low));
    case Opcode::Eq: return settle(b_.boolean(false), apart());
    case Opcode::Ne: return settle(apart(), b_.boolean(false));
    case Opcode::Min:
    case Opcode::Max:
      return pass_on((op.opcode == Opcode::Min) == limit_is_left ? b_.le(y->high, x->low)
                                                                 : b_.le(x->high, y->low));
    case Opcode::FloorMod:
      // A neighbour's index that wraps round, rather than a flat index that is taken apart.
      if (limit_is_left || limit->is_constant() || !is_shifted(position)) return;
      return pass_on(b_.bit_and(b_.le(0, x->low), b_.lt(x->high, y->low)));
    default: return;
    }
  }

  /// Positions mostly lie between a small constant and an array's extent. Knowing the side saves a
  /// branch.
  static std::optional<bool> usually_below(const Value* limit) {
    if (limit->is_constant())
      return limit->range.within(-max_halo, max_halo) ? std::optional(false) : std::nullopt;
    if (is_shifted(limit)) limit = limit->op->operands[0];
    const bool is_extent =
        is_parameter(analysis::without_assumptions(limit)) && limit->range.low == 0;
    return is_extent ? std::optional(true) : std::nullopt;
  }

  static bool is_shifted(const Value* position) {
    const Op* sum = defined_by(position, Opcode::Add);
    return sum && sum->operands[1]->is_constant();
  }
};

/// One of the phase's two bodies.
class Body final : public Rewriter {
public:
  Body(const Function& source, Builder& builder, const Interior& interior, bool is_interior)
      : Rewriter(source, builder), interior_(interior), is_interior_(is_interior) {}

  /// Its returns are those of the builder's function.
  Values emit() {
    bind_all(source.parameters(), b.function().parameters());
    replacement(source.root()) = &b.function().root();
    rewrite_ops(source.root().body());
    return {};
  }

private:
  void rewrite(const Op& op) override {
    if (!is_interior_) return op.opcode == Opcode::Load ? rewrite_edge_load(op) : copy(op);
    if (interior_.decided.contains(&op)) return bind(op.result(), interior_.decided.at(&op));
    if (interior_.passing.contains(&op))
      return bind(op.result(), lookup(interior_.passing.at(&op)));
    copy(op);
    if (interior_.in_bounds.contains(&op))
      b.region().ops.back()->attributes.proof = BoundsProof::AllLanes;
  }

  /// At an edge, `a[max(i, 0)]` has no pattern; but `a[i] if i > 0 else a[0]` has two.
  void rewrite_edge_load(const Op& op) {
    const std::vector<Axis> axes = Access::of(op).axes;
    const auto clamped = std::ranges::find_if(axes, [&](const Axis& axis) {
      return axis.stride->is(op.result()->type.bytes()) &&
             interior_.passing.contains(axis.index->op) &&
             axis.index->op->opcode != Opcode::FloorMod;
    });
    if (clamped == axes.end()) return copy(op);
    const Op& clamp = *clamped->index->op;
    Value* position = lookup(interior_.passing.at(&clamp));
    Value* limit = lookup(clamp.operands[lookup(clamp.operands[0]) == position ? 1 : 0]);
    const auto load_at = [&](Value* index) {
      Access access = Access::of(op.opcode, lookup_all(op.operands));
      access.axes[clamped - axes.begin()].index = index;
      return Values{b.load(op.result()->type, access, op.imm<LoadKind>())};
    };
    Value* is_free = clamp.opcode == Opcode::Min ? b.le(position, limit) : b.le(limit, position);
    bind_all(op.results,
             b.branch(is_free, [&] { return load_at(position); }, [&] { return load_at(limit); }));
  }

  const Interior& interior_;
  bool is_interior_;
};

} // namespace

bool add_interior_path(Phase& phase, const std::set<int64_t>& uniform_slots) {
  const Function& source = *phase.function;
  if (source.op_count() > max_phase_ops) return false;
  const FunctionPtr test = with_parameters_of(source);
  Builder testing(*test);
  const Interior tested(source, testing, uniform_slots);
  if (tested.test->is_constant() || tested.saved_cost < min_saved_share * vector_cost(source))
    return false;
  testing.exit(test->root(), {tested.test});

  const FunctionPtr both = with_parameters_of(source);
  Builder b(*both);
  b.branch(
      b.emit(Opcode::IsInterior, DType::Bool),
      [&] { return Body(source, b, Interior(source, b, uniform_slots), true).emit(); },
      [&] { return Body(source, b, tested, false).emit(); });
  phase.interior_test = optimize::simplify(*test);
  phase.function = optimize::simplify(*both);
  return true;
}

} // namespace ws::cpu
