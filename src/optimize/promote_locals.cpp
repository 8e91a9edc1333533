// Turns the elements of a small local array into values:
//
//   w[0], w[1] = a, b                         w0, w1 = a, b
//   if w[0] > w[1]:                    =>     if w0 > w1:
//       w[0], w[1] = w[1], w[0]                   w0, w1 = w1, w0
//
// It needs every use of the array to be a load or a store of a whole element, of one type, at
// constant indices that are in bounds. No other thread sees a local array. An element that nothing
// has written reads as zero.

#include "optimize/promote_locals.h"

#include "ir/rewriter.h"

#include <algorithm>
#include <set>

namespace ws::optimize {
namespace {

using namespace ir;

/// Every branch and loop that writes an element has to hand it on.
constexpr int64_t max_elements = 64;

/// An array, and the byte at which an element starts in one thread's copy of it.
using Element = std::pair<const Allocation*, int64_t>;

const Allocation* local_array(const Value* pointer) {
  const Op* address = defined_by(pointer, Opcode::Address);
  const Allocation* array = address ? address->attributes.allocation.get() : nullptr;
  return array && array->space == Allocation::Space::Local ? array : nullptr;
}

/// A local array's strides are multiples of LocalInterleave. This gives the factor.
std::optional<Int128> own_bytes(const Value* stride) {
  if (defined_by(stride, Opcode::LocalInterleave)) return 1;
  const Op* product = defined_by(stride, Opcode::Mul);
  if (!product || !product->operands[1]->is_constant()) return std::nullopt;
  const std::optional<Int128> inner = own_bytes(product->operands[0]);
  return inner ? std::optional(*inner * product->operands[1]->integer()) : std::nullopt;
}

std::optional<Element> element_at(const Op& op) {
  if (op.opcode != Opcode::Load && op.opcode != Opcode::Store) return std::nullopt;
  const Access access = Access::of(op);
  const Allocation* array = local_array(access.pointer);
  if (!array || element_of(op).bytes() != array->element_bytes) return std::nullopt;
  Int128 offset = 0;
  for (const Axis& axis : access.axes) {
    const std::optional<Int128> stride = own_bytes(axis.stride);
    if (!stride || !axis.index->is_constant() || !axis.is_surely_in_bounds()) return std::nullopt;
    offset += axis.index->integer() * *stride;
  }
  if (offset % array->element_bytes != 0) return std::nullopt;
  return Element{array, static_cast<int64_t>(offset)};
}

/// The arrays that can be promoted, each with the type of its elements.
std::map<const Allocation*, Type> find_arrays(const Function& kernel) {
  std::map<const Allocation*, Type> found;
  std::set<const Allocation*> refused;
  walk(kernel.root(), [&](const Op& op) {
    for (size_t at = 0; at < op.operands.size(); ++at) {
      const Allocation* array = local_array(op.operands[at]);
      if (!array) continue;
      if (at > 0 || array->count > max_elements || !element_at(op) || element_of(op).is_pointer ||
          found.emplace(array, element_of(op)).first->second != element_of(op))
        refused.insert(array);
    }
  });
  for (const Allocation* array : refused) found.erase(array);
  return found;
}

class Promoter final : public Rewriter {
public:
  Promoter(const Function& source, Builder& builder,
           const std::map<const Allocation*, Type>& arrays)
      : Rewriter(source, builder), arrays_(arrays), written_(source.op_count()) {
    walk(source.root(), [this](const Op& op) {
      const std::optional<Element> element =
          op.opcode == Opcode::Store ? promoted(op) : std::nullopt;
      for (const Op* outer = op.enclosing(); element && outer->parent; outer = outer->enclosing())
        if (std::ranges::count(written_[outer->id], *element) == 0)
          written_[outer->id].push_back(*element);
    });
  }

private:
  std::optional<Element> promoted(const Op& op) const {
    return is_access(op) && arrays_.contains(local_array(op.operands[0])) ? element_at(op)
                                                                          : std::nullopt;
  }

  Value* value_of(const Element& element) {
    const auto found = values_.find(element);
    return found != values_.end() ? found->second : b.constant(arrays_.at(element.first), 0);
  }

  /// The replacements of `given`, and then the elements that `op` writes.
  Values handed_to(const Op& op, const Values& given) {
    Values all = lookup_all(given);
    for (const Element& element : written_[op.id]) all.push_back(value_of(element));
    return all;
  }

  void receive_from(const Op& op, const Values& receivers, const Values& all) {
    if (all.empty()) return;
    for (size_t at = 0; at < receivers.size(); ++at) bind(receivers[at], all[at]);
    for (size_t at = receivers.size(); at < all.size(); ++at)
      values_[written_[op.id][at - receivers.size()]] = all[at];
  }

  void rewrite(const Op& op) override {
    if (const std::optional<Element> element = promoted(op)) {
      if (op.opcode == Opcode::Load) bind(op.result(), value_of(*element));
      else values_[*element] = lookup(op.operands.back());
    } else if (op.opcode == Opcode::Exit) {
      b.exit(*replacement(*op.target), handed_to(*op.target, op.operands));
    } else if (op.opcode == Opcode::Repeat) {
      b.repeat(handed_to(*op.enclosing(), op.operands));
    } else if (op.is_structured() && !written_[op.id].empty()) {
      rewrite_structured(op);
    } else {
      copy(op);
    }
  }

  void rewrite_structured(const Op& op) {
    Op* twin = replacement(op) = b.open(
        op.opcode, op.opcode == Opcode::Loop ? handed_to(op, op.operands) : lookup_all(op.operands),
        op.imm<Hint>());
    const std::map<Element, Value*> before = values_;
    for (size_t at = 0; at < op.regions.size(); ++at) {
      receive_from(op, op.regions[at]->parameters, twin->regions[at]->parameters);
      b.inside(*twin->regions[at], [&] { rewrite_ops(*op.regions[at]); });
      values_ = before;
    }
    b.close(*twin);
    receive_from(op, op.results, twin->results);
  }

  const std::map<const Allocation*, Type>& arrays_;
  std::vector<std::vector<Element>> written_; ///< By the id of a structured op.
  std::map<Element, Value*> values_;
};

} // namespace

FunctionPtr promote_locals(const Function& kernel) {
  const std::map<const Allocation*, Type> arrays = find_arrays(kernel);
  return arrays.empty() ? nullptr : rewritten<Promoter>(kernel, arrays);
}

} // namespace ws::optimize
