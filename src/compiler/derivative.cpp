#include "compiler/derivative.h"

#include "compiler/stages.h"
#include "ir/access.h"
#include "optimize/forward_loads.h"
#include "optimize/promote_locals.h"
#include "optimize/simplify.h"
#include "optimize/unroll_loops.h"
#include "passes/drop_cache_hints.h"
#include "passes/drop_ops.h"
#include "passes/fix_block_shape.h"

namespace ws::compiler {

using namespace optimize;
using namespace passes;
using ir::FunctionPtr;
using ir::Opcode;
using Kind = ArgumentType::Kind;

namespace {

struct Argument {
  ArgumentType type;
  size_t word;

  bool is_by_value() const { return type.kind == Kind::Scalar && !type.is_in_memory; }
  size_t words() const {
    return is_by_value() && is_complex(type.dtype) ? 2 : 1 + 2 * size_t{type.rank};
  }

  ArgumentType shadow_type() const {
    ArgumentType shadow{.kind = Kind::Array,
                        .dtype = type.dtype,
                        .rank = type.rank,
                        .layout = type.layout,
                        .writable = true,
                        .composite = type.composite};
    if (is_by_value()) shadow.dtype = is_complex(type.dtype) ? DType::Complex128 : DType::Float64;
    return shadow;
  }
};

void list_leaves(const Signature& signature, std::vector<Argument>& found) {
  for (const ArgumentType& type : signature) {
    list_leaves(type.elements, found);
    if (type.kind == Kind::Scalar || type.kind == Kind::Array)
      found.push_back({type, found.empty() ? 0 : found.back().word + found.back().words()});
  }
}

/// Small local arrays become values first, which need no shadows and are not saved in each round.
FunctionPtr prepared(Stages& stages, const ir::Function& kernel, const std::optional<Dim3>& block) {
  FunctionPtr code = drop_ops(kernel, Opcode::ClaimStorage);
  const auto run = [&](std::string_view pass, const FunctionPtr& result) {
    if (result) code = stages.after(pass, simplify(*result));
  };
  if (contains(code->root(), Opcode::Step)) code = drop_ops(*code, Opcode::Step);
  if (!block) return code;
  run("drop_ops", drop_ops(*code, Opcode::Print));
  run("drop_cache_hints", drop_cache_hints(*code, false));
  run("fix_block_shape", fix_block_shape(*code, *block));
  run("unroll_loops", unroll_loops(*code));
  run("promote_locals", promote_locals(*code));
  // Each load becomes an atomic. A written argument that overlaps another is refused.
  run("forward_loads", forward_loads(*code, true));
  return code;
}

std::vector<Derivative::Leaf> describe(const ir::Function& kernel,
                                       const std::vector<Argument>& arguments) {
  std::vector<Derivative::Leaf> leaves(arguments.size());
  const analysis::Provenance provenance(kernel);
  walk(kernel.root(), [&](const ir::Op& op) {
    if (!is_access(op)) return;
    for (const int root : provenance.roots_of(op.operands[0])) {
      if (provenance.allocations[root]) continue;
      Derivative::Leaf& leaf =
          leaves.at(std::ranges::find(arguments, provenance.roots[root].word, &Argument::word) -
                    arguments.begin());
      leaf.is_accessed = true;
      if (op.has(ir::trait::writes) && !leaf.first_write) leaf.first_write = op.location;
    }
  });
  return leaves;
}

} // namespace

Derivative::Derivative(const TypedCode& kernel, Signature signature, Options options,
                       const Wanted& wanted)
    : signature_(std::move(signature)), options_(std::move(options)) {
  std::vector<Argument> arguments;
  list_leaves(signature_, arguments);
  leaves = describe(*kernel.function, arguments);
  if (wanted.launch) block_ = wanted.launch->block;
  Stages stages(ir::Stage::Thread);
  const FunctionPtr code = prepared(stages, *kernel.function, block_);

  const auto is_dual = [&](size_t leaf) {
    return leaf < wanted.is_dual.size() && wanted.is_dual[leaf];
  };
  std::vector<derive::Activity::Argument> words;
  for (size_t at = 0; at < arguments.size(); ++at) {
    const Argument& argument = arguments[at];
    for (size_t part = 0; part < (argument.is_by_value() ? argument.words() : 1); ++part)
      words.push_back({argument.word + part, is_dual(at),
                       !argument.type.composite && is_inexact(argument.type.dtype)});
  }
  const derive::Activity activity(*code, words);

  std::vector<derive::Shadow> shadows;
  derive::ReversedLaunch launch = wanted.launch.value_or(derive::ReversedLaunch{});
  size_t word = code->parameters().size();
  for (size_t at = 0; at < arguments.size(); ++at) {
    const Argument& argument = arguments[at];
    leaves[at].has_shadow = is_dual(at) || activity.is_active(code->parameters()[argument.word]);
    if (!leaves[at].has_shadow) continue;
    shadows.push_back(
        {argument.word, argument.is_by_value() ? argument.words() : 0, argument.type.rank});
    signature_.push_back(argument.shadow_type());
    if (!wanted.shadows_overlap)
      launch.separate_shadows[word] = signature_.back().element().bytes();
    word += 1 + 2 * size_t{argument.type.rank};
  }
  linearized_ = linearize(*code, activity, shadows, !wanted.launch);
  linearized_.function = stages.after("linearize", simplify(*linearized_.function));
  for (const auto& shadow : linearized_.shadows)
    if (shadow->space == ir::Allocation::Space::DynamicShared) dynamic_shadow_ = shadow.get();
  if (wanted.launch)
    reversal_ = std::make_unique<derive::Reversal>(linearized_, code->parameters().size(), launch);
}

std::shared_ptr<Specialization> Derivative::finish(const ir::Function& code,
                                                   const Signature& signature) const {
  Stages stages(ir::Stage::Thread);
  FunctionPtr result =
      dynamic_shadow_ ? derive::place_dynamic_shadow(code, dynamic_shadow_) : simplify(code);
  if (block_) result = fix_block_shape(*result, *block_);
  TypedCode typed(stages.after("derive", simplify(*result)), signature);
  // A kernel that polls was refused, but the exchanges of reverse mode can look like polling.
  typed.facts = analysis::KernelFacts(*typed.function, false);
  return std::make_shared<Specialization>(signature, false, std::move(typed), options_);
}

std::shared_ptr<Specialization> Derivative::with_room(std::span<const int64_t> room) const {
  if (!reversal_) return finish(*linearized_.function, signature_);
  if (room.size() != saved()->open_loops.size())
    throw std::invalid_argument("each open loop needs its room");
  return finish(*reversal_->reverse_kernel(room), signature_);
}

std::shared_ptr<Specialization> Derivative::counting() const {
  Signature signature = signature_;
  signature.push_back({.kind = Kind::Array,
                       .dtype = DType::Int64,
                       .rank = 1,
                       .layout = Layout::RowMajor,
                       .writable = true});
  return finish(*reversal_->counting_kernel(), signature);
}

} // namespace ws::compiler
