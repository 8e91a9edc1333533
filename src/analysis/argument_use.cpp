#include "analysis/argument_use.h"

#include "analysis/loops.h"
#include "analysis/provenance.h"
#include "analysis/steering.h"
#include "ir/access.h"

#include <algorithm>

namespace ws::analysis {

using namespace ir;

namespace {

using Kind = ArgumentType::Kind;

/// A guess at how often a loop repeats its atomics.
constexpr int64_t usual_rounds = 4;

void list_words(const Signature& signature, size_t& word, std::vector<ArgumentUse::Array>& arrays,
                std::vector<size_t>& scalars) {
  for (const ArgumentType& argument : signature) {
    list_words(argument.elements, word, arrays, scalars);
    if (argument.kind == Kind::Array) {
      arrays.push_back({word, argument.rank, argument.dtype, argument.element().bytes(),
                        argument.element().alignment(), argument.layout});
      word += 1 + 2 * size_t{argument.rank};
    } else if (argument.kind == Kind::Scalar) {
      scalars.push_back(word);
      word += is_complex(argument.dtype) && !argument.is_in_memory ? 2 : 1;
    }
  }
}

bool can_regroup(const Op& access, const ArgumentUse::Array& array, const std::vector<int>& uses) {
  using enum AtomicKind;
  constexpr std::array associative{Add, And, Or, Xor, Max, Min};
  return access.opcode == Opcode::Atomic && !access.attributes.is_private &&
         uses[access.result()->id] == 0 &&
         std::ranges::count(associative, access.imm<AtomicKind>()) > 0 &&
         access.result()->type == array.dtype && array.element_bytes == size_of(array.dtype) &&
         array.element_bytes >= 4;
}

} // namespace

ArgumentUse::ArgumentUse(const Function& kernel, const Signature& signature) {
  size_t words = 0;
  std::vector<size_t> scalars;
  list_words(signature, words, arrays, scalars);

  const std::vector<bool> steers = steering_values(kernel);
  for (const size_t word : scalars) {
    const Value* number = kernel.parameters().at(word);
    if (steers[number->id] && number->type.is_integral() && number->type.bytes() >= 4)
      numbers.push_back({word, number->type.dtype});
  }

  const Provenance provenance(kernel);
  const std::vector<int> uses = count_uses(kernel);
  std::set<size_t> seen;
  walk(kernel.root(), [&](const Op& op) {
    if (!is_access(op)) return;
    const std::vector<int> roots = provenance.roots_of(op.operands[0]);
    for (const int root : roots) {
      const auto array = std::ranges::find(arrays, provenance.roots[root].word, &Array::word);
      if (provenance.allocations[root] || array == arrays.end()) continue;
      array->is_written |= op.has(trait::writes);
      array->takes_atomics |= op.opcode == Opcode::Atomic;
      const bool is_first = seen.insert(array->word).second;
      const bool is_in_loop = loop_around(op) != nullptr;
      array->may_move_in_runs |= op.opcode != Opcode::Atomic && (!is_first || is_in_loop);
      if (op.opcode == Opcode::Atomic) array->atomics_each_thread += is_in_loop ? usual_rounds : 1;
      const bool agrees = is_first || array->reduction == op.imm<AtomicKind>();
      array->reduction = agrees && roots.size() == 1 && can_regroup(op, *array, uses)
                             ? std::optional(op.imm<AtomicKind>())
                             : std::nullopt;
    }
  });
}

} // namespace ws::analysis
