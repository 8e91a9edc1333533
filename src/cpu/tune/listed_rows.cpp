// The hardware cannot foresee rows whose numbers come from a list, as in an embedding or along the
// edges of a graph. But the list can be read ahead:
//
//   x = table[rows[e], j]     =>     Prefetch table[rows[min(e + 4, rows.size - 1)], j]
//                                    x = table[rows[e], j]
//
// It needs a vector that goes along one row, and a list of one axis that nothing writes to. The
// list has an element `e`, so the one that is read early is in bounds. A prefetch changes no
// result.

#include "cpu/tune/listed_rows.h"

#include "analysis/independent_rounds.h"
#include "cpu/tune/prefetch.h"
#include "ir/rewriter.h"

namespace ws::cpu {
namespace {

using namespace ir;

constexpr int rows_ahead = 4;

using GoesAlongRow = std::function<bool(const Op& access, const Value* row)>;

class ListReader final : public Rewriter {
public:
  ListReader(const Function& source, Builder& builder, const GoesAlongRow& goes_along_row)
      : Rewriter(source, builder), goes_along_row_(goes_along_row) {}

private:
  void rewrite(const Op& op) override {
    if (const Op* entry = is_indexed_access(op) ? list_entry_for(op) : nullptr) {
      Value* later_row = read_ahead(*entry);
      has_changed |= prefetch_later(
          b, op, [&](const Value* value) { return lookup(value); },
          [&](const Value* value) { return value == entry->result() ? later_row : nullptr; });
    }
    copy(op);
  }

  /// The load that gives the row's number, or null.
  const Op* list_entry_for(const Op& op) const {
    const Access access = Access::of(op);
    if (access.axes.size() < 2) return nullptr;
    const Value* row = analysis::without_assumptions(access.axes[0].index);
    if (const Op* conversion = defined_by(row, Opcode::Convert)) row = conversion->operands[0];
    const Op* load = defined_by(analysis::without_assumptions(row), Opcode::Load);
    if (!load || load->imm<LoadKind>() != LoadKind::Unchanging ||
        !goes_along_row_(op, load->result()))
      return nullptr;
    const std::vector<Axis> axes = Access::of(*load).axes;
    return axes.size() == 1 && !axes[0].index->is_constant() ? load : nullptr;
  }

  Value* read_ahead(const Op& entry) {
    Access list = Access::of(entry.opcode, lookup_all(entry.operands));
    Axis& axis = list.axes[0];
    Value* ahead = b.add(b.convert(axis.index, DType::Int64), rows_ahead);
    axis.index = b.max(b.min(ahead, b.sub(axis.extent, 1)), 0);
    Attributes attributes = entry.attributes;
    attributes.proof = BoundsProof::AllLanes;
    return b.emit(Opcode::Load, entry.result()->type, list.operands(), attributes);
  }

  const GoesAlongRow& goes_along_row_;
};

} // namespace

FunctionPtr prefetch_listed_rows(const Function& phase, const analysis::Uniformity& uniformity) {
  return rewritten_if_changed<ListReader>(
      phase, GoesAlongRow([&](const Op& op, const Value* row) {
        return uniformity.shape(row).is_uniform() &&
               uniformity.shape(Access::of(op).axes.back().index).stride == 1;
      }));
}

FunctionPtr prefetch_listed_rows_in_loops(const Function& phase, bool are_arguments_apart) {
  const analysis::Aliasing aliasing(phase, are_arguments_apart);
  return rewritten_if_changed<ListReader>(
      phase, GoesAlongRow([&](const Op& op, const Value* row) {
        const Op* loop = analysis::loop_around(op);
        const auto rounds = loop ? analysis::IndependentRounds::of(*loop, aliasing) : std::nullopt;
        return rounds && rounds->is_fixed(row) && rounds->moves(Access::of(op).axes.back().index);
      }));
}

} // namespace ws::cpu
