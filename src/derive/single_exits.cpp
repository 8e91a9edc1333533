// Turns jumps into values, so that control flow can be run backwards:
//
//   while a:                        way = on
//       if b: return          =>    while way == on:
//       work()                          if not a: way = out  elif b: way = return  else: work()
//   more()                          if way == out: more()
//
// A `way` names the op that a thread is leaving. What it would give that op travels beside it.

#include "derive/single_exits.h"

#include "analysis/loops.h"
#include "derive/while_loop.h"
#include "ir/rewriter.h"

#include <algorithm>

namespace ws::derive {
namespace {

using namespace ir;

/// Leaving an op, or repeating it.
using Way = int;
Way leaving(const Op& op) { return 2 * op.id; }
Way repeating(const Op& loop) { return 2 * loop.id + 1; }

/// The ways in which threads may have come to the end of some code, each with its values.
struct Outcome {
  std::map<Way, Values> ways;
  Value* taken; ///< int32.
};

class ExitMerger final : public Rewriter {
public:
  using Rewriter::Rewriter;

  void run() {
    copy_parameters();
    emit(source.root().body(), 0);
    b.exit(b.function().root());
  }

private:
  Outcome only(Way way, Values values) {
    return {{{way, std::move(values)}}, b.constant(DType::Int32, way)};
  }

  /// Whether what follows `op` can go in the one place that leads there.
  static bool is_followed_in_place(const Op& op) {
    return op.parent && op.opcode != Opcode::Loop && op.exits.size() == 1 &&
           op.exits[0]->enclosing() == &op;
  }

  static size_t position_after(const Op& op) {
    return std::ranges::find(op.parent->ops, &op) - op.parent->ops.begin() + 1;
  }

  Outcome emit(const Region& region, size_t first) {
    for (size_t at = first;; ++at) {
      const Op& op = *region.ops[at];
      b.location = op.location;
      if (op.is_terminator()) return emit_terminator(op);
      if (!op.is_structured()) {
        copy(op);
        continue;
      }
      Outcome outcome = emit_structured(op);
      const auto own = outcome.ways.extract(leaving(op));
      if (!own) return outcome;
      bind_all(op.results, own.mapped());
      if (outcome.ways.empty()) continue;
      b.location = op.location;
      return choose(
          b.eq(outcome.taken, leaving(op)), [&] { return emit(region, at + 1); },
          [&] { return outcome; });
    }
  }

  Outcome emit_terminator(const Op& op) {
    if (op.opcode == Opcode::Repeat)
      return only(repeating(*op.enclosing()), lookup_all(op.operands));
    if (op.opcode != Opcode::Exit) return only(leaving(source.root()), {});
    if (!is_followed_in_place(*op.target))
      return only(leaving(*op.target), lookup_all(op.operands));
    bind_all(op.target->results, lookup_all(op.operands));
    return emit(*op.target->parent, position_after(*op.target));
  }

  Outcome emit_structured(const Op& op) {
    if (op.opcode == Opcode::Scope) return emit(op.body(), 0);
    if (op.opcode == Opcode::Loop) return emit_loop(op);
    return choose(
        lookup(op.operands[0]), [&] { return emit(*op.regions[0], 0); },
        [&] { return emit(*op.regions[1], 0); }, op.imm<Hint>());
  }

  /// The outcome's values for each of the ways of `layout`, with zeros for those that it lacks.
  Values flattened(const Outcome& outcome, const std::map<Way, Values>& layout) {
    Values all{outcome.taken};
    for (const auto& [way, model] : layout) {
      const auto own = outcome.ways.find(way);
      all = joined(std::move(all), own == outcome.ways.end() ? zeros_like(b, model) : own->second);
    }
    return all;
  }

  static Outcome unflattened(const Values& all, std::map<Way, Values> layout) {
    auto next = all.begin() + 1;
    for (auto& [way, values] : layout)
      for (Value*& value : values) value = *next++;
    return {std::move(layout), all[0]};
  }

  Outcome choose(Value* condition, const std::function<Outcome()>& then,
                 const std::function<Outcome()>& otherwise, Hint hint = Hint::None) {
    Op& branch = *b.open(Opcode::If, {condition}, hint);
    std::array<Outcome, 2> arms{};
    b.inside(*branch.regions[0], [&] { arms[0] = then(); });
    b.inside(*branch.regions[1], [&] { arms[1] = otherwise(); });
    std::map<Way, Values> layout = arms[0].ways;
    layout.insert(arms[1].ways.begin(), arms[1].ways.end());
    for (const int arm : {0, 1})
      b.inside(*branch.regions[arm], [&] { b.exit(branch, flattened(arms.at(arm), layout)); });
    return unflattened(branch.results, std::move(layout));
  }

  static std::vector<const Op*> exits_from(const Op& loop) {
    std::vector<const Op*> found;
    walk(loop, [&](const Op& op) {
      if (op.opcode == Opcode::Unreachable ||
          (op.target && !loop.body().contains(op.target->parent)))
        found.push_back(&op);
    });
    return found;
  }

  Outcome emit_loop(const Op& loop) {
    const std::vector<const Op*> exits = exits_from(loop);
    const Op& test = **std::ranges::find_if_not(loop.body().ops, &Op::is_pure);
    const auto is_carried = [&](const Value* value) {
      return !value->op || !loop.body().contains(value->region);
    };
    const bool is_plain = exits.size() == 1 && exits[0]->target && exits[0]->enclosing() == &test &&
                          test.opcode == Opcode::If && exits[0]->parent->ops.size() == 1 &&
                          std::ranges::all_of(exits[0]->operands, is_carried) &&
                          repeated_values(loop) && is_followed_in_place(test);
    return is_plain ? emit_plain_loop(loop, test, *exits[0]) : emit_general_loop(loop, exits);
  }

  /// One that is left only by its first test keeps its form, which later passes recognise.
  Outcome emit_plain_loop(const Op& loop, const Op& test, const Op& exit) {
    const Values& parameters = loop.body().parameters;
    const auto bind_parameters = [&](const Values& all) {
      bind_all(parameters, {all.begin(), all.end() - 1});
    };
    const bool leaves_if_true = exit.parent == test.regions[0];
    const auto goes_on = [&](const Values& all) {
      bind_parameters(all);
      for (size_t at = 0; loop.body().ops[at] != &test; ++at) copy(*loop.body().ops[at]);
      return leaves_if_true ? b.bit_not(lookup(test.operands[0])) : lookup(test.operands[0]);
    };
    const auto next = [&](const Values&) {
      return emit(*test.regions[leaves_if_true ? 1 : 0], 0).ways.at(repeating(loop));
    };
    bind_parameters(emit_while(b, lookup_all(loop.operands), goes_on, next, loop.imm<Hint>()));
    return only(leaving(*exit.target), lookup_all(exit.operands));
  }

  Outcome emit_general_loop(const Op& loop, const std::vector<const Op*>& exits) {
    const Way again = repeating(loop);
    const Outcome first = only(again, lookup_all(loop.operands));
    std::map<Way, Values> layout = first.ways;
    for (const Op* exit : exits)
      layout[leaving(exit->target ? *exit->target : source.root())] = exit->operands;
    const auto next = [&](const Values& all) {
      bind_all(loop.body().parameters, unflattened(all, layout).ways.at(again));
      return flattened(emit(loop.body(), 0), layout);
    };
    const auto goes_on = [&](const Values& all) { return b.eq(all[0], again); };
    Outcome outcome = unflattened(emit_while(b, flattened(first, layout), goes_on, next), layout);
    outcome.ways.erase(again);
    if (outcome.ways.empty()) return only(leaving(source.root()), {});
    return outcome;
  }
};

} // namespace

FunctionPtr with_single_exits(const Function& kernel) {
  auto result = std::make_unique<Function>(kernel.name());
  Builder builder(*result);
  ExitMerger(kernel, builder).run();
  return result;
}

} // namespace ws::derive
