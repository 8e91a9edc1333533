// Drops loads whose value the thread has already: it loaded or stored that element before, or the
// element is in a table of constants.
//
//   c[i, j] = 0                      c[i, j] = total = 0
//   for k in range(n):         =>    for k in range(n):
//       c[i, j] += a[i, k]               c[i, j] = total = total + a[i, k]
//
// An element is forgotten at any store that may touch it, and at every op through which a thread
// may see what another wrote. Every store stays, so memory is right however the thread ends. The
// first access has passed the same bounds check, so no fault is lost.

#include "optimize/forward_loads.h"

#include "analysis/aliasing.h"
#include "analysis/loops.h"
#include "ir/rewriter.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace ws::optimize {
namespace {

using namespace ir;

/// More would not fit in registers, and would make the pass quadratic.
constexpr size_t max_remembered = 64;

/// The pointer, the lane and the axes.
Values place_of(const Op& access) {
  return {access.operands.begin(), access.operands.end() - (access.opcode == Opcode::Load ? 0 : 1)};
}

bool is_plain_load(const Op& op) {
  return op.opcode == Opcode::Load && op.imm<LoadKind>() != LoadKind::Bytes && !has_cache_hint(op);
}

/// Whether it may let the thread see what others wrote.
bool ends_all_knowledge(const Op& op) {
  return !op.traits().within(trait::solitary) || has_cache_hint(op);
}

class LoadForwarder final : public Rewriter {
public:
  LoadForwarder(const Function& source, Builder& builder, bool are_arguments_apart)
      : Rewriter(source, builder), aliasing_(source, are_arguments_apart) {}

private:
  /// An element whose value is at hand. `place` and `value` are of the new function.
  struct Known {
    const Op* access;
    Values place;
    Value* value;
  };

  /// An element that a loop reads and then writes, and now hands from round to round.
  struct Carried {
    const Op* load;
    const Op* store;
    Value* before; ///< Null if the first round has to load it.
  };

  void rewrite(const Op& op) override {
    if (op.opcode == Opcode::Repeat) return repeat(op);
    if (op.is_structured()) return rewrite_structured(op);
    if (is_plain_load(op)) return rewrite_load(op);
    copy(op);
    if (ends_all_knowledge(op)) return known_.clear();
    if (op.opcode != Opcode::Store) return;
    const Values place = lookup_all(place_of(op));
    std::erase_if(known_, [&](const Known& known) { return may_overwrite(op, place, known); });
    remember(op, lookup(op.operands.back()));
  }

  void rewrite_load(const Op& load) {
    Value* value = constant_element(load);
    if (!value) value = known_value(load);
    if (!value) value = carried_value(load);
    if (value) has_changed = true, bind(load.result(), value);
    else copy(load);
    if (!lookup(load.result())->is_constant() && !known_value(load))
      remember(load, lookup(load.result()));
  }

  void remember(const Op& access, Value* value) {
    if (known_.size() == max_remembered) known_.erase(known_.begin());
    known_.push_back({&access, lookup_all(place_of(access)), value});
  }

  Value* known_value(const Op& load) {
    const Values place = lookup_all(place_of(load));
    const auto found = std::ranges::find_if(known_, [&](const Known& known) {
      return known.place == place && known.value->type == load.result()->type;
    });
    return found == known_.end() ? nullptr : found->value;
  }

  Value* constant_element(const Op& load) {
    const Access access = Access::of(Opcode::Load, lookup_all(load.operands));
    const Op* address = defined_by(access.pointer, Opcode::Address);
    const Allocation* table = address ? address->attributes.allocation.get() : nullptr;
    const Type type = load.result()->type;
    if (!table || table->space != Allocation::Space::Constant || type.is_pointer ||
        is_half(type.dtype))
      return nullptr;
    Int128 offset = 0;
    for (const Axis& axis : access.axes) {
      if (!axis.index->is_constant() || !axis.stride->is_constant() || !axis.is_surely_in_bounds())
        return nullptr;
      offset += axis.index->integer() * axis.stride->integer();
    }
    if (offset < 0 || offset + type.bytes() > std::ssize(table->contents)) return nullptr;
    uint64_t bits = 0;
    std::memcpy(&bits, table->contents.data() + static_cast<size_t>(offset), type.bytes());
    if (type.is_bool()) return b.boolean(bits != 0);
    if (type.is_integral()) return b.constant(type, bits);
    return b.bitcast(b.constant(type.bytes() == 4 ? DType::UInt32 : DType::UInt64, bits),
                     type.dtype);
  }

  bool may_overwrite(const Op& store, const Values& place, const Known& known) const {
    return aliasing_.may_share_array(store, *known.access) &&
           !are_other_elements(store, place, *known.access, known.place);
  }

  /// Whether the places are in one array, at indices that cannot be equal.
  bool are_other_elements(const Op& store, const Values& stored, const Op& other,
                          const Values& place) const {
    if (stored.size() != place.size() || stored[0] != place[0] ||
        element_of(store) != element_of(other) || !aliasing_.has_distinct_elements(store))
      return false;
    const std::vector<Axis> firsts = Access::of(Opcode::Load, stored).axes;
    const std::vector<Axis> seconds = Access::of(Opcode::Load, place).axes;
    bool differ = false;
    for (size_t at = 0; at < firsts.size(); ++at) {
      if (firsts[at].stride != seconds[at].stride || firsts[at].extent != seconds[at].extent)
        return false;
      const auto [x, y] = std::pair(firsts[at].index->range, seconds[at].index->range);
      differ |= x.low >= 0 && y.low >= 0 && (x.high < y.low || y.high < x.low);
    }
    return differ;
  }

  void forget_what_changes_in(const Op& scope) {
    contains_if(scope, [&](const Op& op) {
      if (ends_all_knowledge(op)) known_.clear();
      if (op.opcode == Opcode::Store)
        std::erase_if(known_, [&](const Known& known) {
          return aliasing_.may_share_array(op, *known.access);
        });
      return known_.empty();
    });
  }

  void rewrite_structured(const Op& op) {
    Values operands = lookup_all(op.operands);
    if (op.opcode == Opcode::Loop) operands = enter_loop(op, std::move(operands));
    const std::vector<Known> before = known_;
    Op* twin = replacement(op) = b.open(op.opcode, std::move(operands), op.imm<Hint>());
    for (size_t at = 0; at < op.regions.size(); ++at) {
      const Values& parameters = op.regions[at]->parameters;
      for (size_t index = 0; index < parameters.size(); ++index)
        bind(parameters[index], twin->regions[at]->parameters[index]);
      b.inside(*twin->regions[at], [&] { rewrite_ops(*op.regions[at]); });
      known_ = before;
    }
    b.close(*twin);
    bind_all(op.results, twin->results);
    forget_what_changes_in(op);
  }

  /// Returns the loop's first values, with a value and a flag for each element that it carries.
  Values enter_loop(const Op& loop, Values initial) {
    std::vector<Carried>& all = carried_[&loop];
    // Any other loop may be waiting for a value to change.
    if (!analysis::CountedLoop::of(loop)) return known_.clear(), initial;
    if (!contains_if(loop, ends_all_knowledge)) all = elements_to_carry(loop);
    for (const Carried& carried : all)
      initial.insert(initial.end(),
                     {carried.before ? carried.before : b.constant(element_of(*carried.load), 0),
                      b.boolean(carried.before != nullptr)});
    forget_what_changes_in(loop);
    return initial;
  }

  std::vector<Carried> elements_to_carry(const Op& loop) {
    std::vector<const Op*> stores;
    walk(loop, [&](const Op& op) {
      if (op.opcode == Opcode::Store) stores.push_back(&op);
    });
    std::vector<Carried> all;
    if (stores.size() > max_remembered) return all;
    const auto is_fixed = [&](const Value* value) { return analysis::is_invariant(value, loop); };
    for (const Op* store : stores) {
      const Values place = place_of(*store);
      if (store->parent != &loop.body() || !std::ranges::all_of(place, is_fixed)) continue;
      const auto interferes = [&](const Op* other) {
        return other != store && aliasing_.may_share_array(*other, *store) &&
               !are_other_elements(*other, place_of(*other), *store, place);
      };
      const Op* load = first_load_of(*store);
      if (!load || std::ranges::any_of(stores, interferes)) continue;
      const bool is_placed = std::ranges::none_of(
          place, [&](const Value* value) { return loop.body().contains(value->region); });
      Value* before = is_placed ? known_value(*load) : nullptr;
      all.push_back({load, store, before ? before : load_ahead(*load, loop)});
    }
    return all;
  }

  /// If the load is the first thing that the loop does, makes it before the loop, provided that
  /// will run. Otherwise gives null.
  Value* load_ahead(const Op& load, const Op& loop) {
    const std::optional<analysis::CountedLoop> counted = analysis::CountedLoop::of(loop);
    const auto comes_first = [&](const Op* op) { return op->is_pure() || op == counted->test; };
    const auto only_jumps = [](const Region* arm) { return arm->ops.size() == 1; };
    if (!counted || !counted->tests_nothing_else ||
        !std::ranges::all_of(counted->test->regions, only_jumps) ||
        *std::ranges::find_if_not(loop.body().ops, comes_first) != &load)
      return nullptr;
    Value* stop = lookup_invariant(counted->stop, loop);
    const auto fetch = [&] {
      Values operands;
      for (const Value* operand : load.operands)
        operands.push_back(lookup_invariant(operand, loop));
      const Location outer = std::exchange(b.location, load.location);
      Value* value = b.emit(Opcode::Load, element_of(load), std::move(operands), load.attributes);
      b.location = outer;
      return Values{value};
    };
    return b.branch(b.lt(lookup(counted->start), stop), fetch,
                    [&] { return Values{b.constant(element_of(load), 0)}; })[0];
  }

  /// The first load of the element that comes before the store, in the same region.
  static const Op* first_load_of(const Op& store) {
    for (const Op* op : store.parent->ops) {
      if (op == &store) break;
      if (is_plain_load(*op) && op->operands == place_of(store) &&
          element_of(*op) == element_of(store))
        return op;
    }
    return nullptr;
  }

  Value* carried_value(const Op& load) {
    const Op& loop = *load.enclosing();
    const std::vector<Carried>& all = carried_[&loop];
    const auto found = std::ranges::find(all, &load, &Carried::load);
    if (found == all.end()) return nullptr;
    const auto held = std::span(replacement(loop)->body().parameters)
                          .subspan(loop.operands.size() + 2 * (found - all.begin()));
    if (found->before) return held[0];
    return b.branch(
        held[1], [&] { return Values{held[0]}; },
        [&] { return copy(load), lookup_all(load.results); }, Hint::Likely)[0];
  }

  void repeat(const Op& op) {
    Values next = lookup_all(op.operands);
    for (const Carried& carried : carried_[op.enclosing()])
      next.insert(next.end(), {lookup(carried.store->operands.back()), b.boolean(true)});
    b.repeat(std::move(next));
  }

  analysis::Aliasing aliasing_;
  std::vector<Known> known_;
  std::map<const Op*, std::vector<Carried>> carried_;
};

} // namespace

FunctionPtr forward_loads(const Function& kernel, bool are_arguments_apart) {
  return rewritten_if_changed<LoadForwarder>(kernel, are_arguments_apart);
}

} // namespace ws::optimize
