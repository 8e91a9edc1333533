// Turns recursion into a loop over a stack in local memory:
//
//   def f(n):                          loop:
//       if n < 2: return n                 piece 0: if n < 2: result = n; pop; go to the caller's
//       piece return f(n - 1) + n      =>                 else: push n; n -= 1; go to piece 0
//                                          piece 1: result += n; pop; go to the caller's piece
//
// The functions that call each other are cut into pieces: at each such call, and at each structured
// op around one. A loop runs one piece at a time, and each piece names the next. A value that one
// piece makes and another uses has a register, which all depths share. A call pushes the registers
// that its caller still needs, and the piece after it pops them. So a frame of `fib` is one number
// and one byte.

#include "passes/recursion.h"

#include "analysis/needed_after.h"
#include "ir/rewriter.h"

#include <algorithm>

namespace ws::passes {
namespace {

using namespace ir;

constexpr int64_t register_bytes = 8;

/// A region's ops from `first` on, up to and including the next one that is cut.
struct Piece {
  const Function* function;
  const Region* region;
  size_t first;
};

std::shared_ptr<Allocation> local_memory(int64_t element_bytes, int64_t count) {
  return std::make_shared<Allocation>(Allocation{Allocation::Space::Local, element_bytes, count});
}

/// Where the cuts are, and what has to outlast them.
class Plan {
public:
  Plan(const Function& entry, std::set<const Function*> cycle) : cycle_(std::move(cycle)) {
    add_function(entry);
    // In the order of their calls, so that the same program always gives the same code.
    for (size_t at = 0; at < pieces.size(); ++at) // NOLINT(modernize-loop-convert): it grows
      for (const Op* op : pieces[at].region->ops)
        if (is_recursive_call(*op) && !starts.contains(&op->attributes.callee->root().body()))
          add_function(*op->attributes.callee);
    if (cycle_.size() == 1) find_invariants(entry);
    for (size_t at = 0; at < pieces.size(); ++at) assign_registers(at);
    for (const auto& [op, after] : afters)
      if (is_recursive_call(*op)) choose_pushed(*op);
  }

  bool is_recursive_call(const Op& op) const {
    return op.opcode == Opcode::Call && cycle_.contains(op.attributes.callee);
  }
  bool is_cut(const Op& op) const { return !op.parent || afters.contains(&op); }
  /// It is made again wherever it is used.
  static bool is_position(const Value* value) {
    return value->op && value->op->is_pure() && value->op->operands.empty();
  }

  /// The type of a piece's number in a frame. One more than the last ends the loop.
  DType return_type() const { return pieces.size() <= UINT8_MAX ? DType::UInt8 : DType::UInt32; }

  std::vector<Piece> pieces;
  std::map<const Region*, int64_t> starts;
  std::map<const Op*, int64_t> afters;
  std::map<const Value*, int64_t> registers;
  std::map<const Op*, std::vector<const Value*>> pushed; ///< By each recursive call.
  std::set<const Value*> invariants; ///< The parameters that every call passes on as they are.
  std::vector<const Allocation*> locals;
  /// How many elements of each size a frame has room for.
  std::map<int64_t, int64_t> frame;

private:
  void add_function(const Function& function) {
    add_region(function, function.root().body());
    walk(function.root(), [&](const Op& op) {
      const Allocation* allocation = op.attributes.allocation.get();
      if (allocation && allocation->space == Allocation::Space::Local) locals.push_back(allocation);
    });
  }

  void add_region(const Function& function, const Region& region) {
    starts[&region] = std::ssize(pieces);
    pieces.push_back({&function, &region, 0});
    for (size_t at = 0; at < region.ops.size(); ++at) {
      const Op& op = *region.ops[at];
      if (!contains_if(op, [&](const Op& inner) { return is_recursive_call(inner); })) continue;
      for (const Region* inner : op.regions) add_region(function, *inner);
      afters[&op] = std::ssize(pieces);
      pieces.push_back({&function, &region, at + 1});
    }
  }

  void find_invariants(const Function& function) {
    for (size_t at = 0; at < function.parameters().size(); ++at) {
      const Value* parameter = function.parameters()[at];
      if (!contains_if(function.root(), [&](const Op& op) {
            return is_recursive_call(op) && op.operands[at] != parameter;
          }))
        invariants.insert(parameter);
    }
  }

  void choose_pushed(const Op& call) {
    std::map<int64_t, int64_t> counts{{size_of(return_type()), 1}};
    std::vector<const Value*>& values = pushed[&call] = analysis::needed_after(call);
    std::erase_if(values, [&](const Value* value) { return !registers.contains(value); });
    for (const Value* value : values) ++counts[value->type.bytes()];
    for (const auto& [bytes, count] : counts) frame[bytes] = std::max(frame[bytes], count);
  }

  void assign_registers(size_t number) {
    const Piece& piece = pieces[number];
    const auto keep = [&](const Value* value) {
      if (!value->is_constant() && !is_position(value) && !invariants.contains(value))
        registers.try_emplace(value, std::ssize(registers));
    };
    std::ranges::for_each(piece.function->root().results, keep);
    std::set<const Value*> made;
    for (const Op* op : std::span(piece.region->ops).subspan(piece.first)) {
      const auto note = [&](const Op& inner) {
        for (const Value* operand : inner.operands)
          if (!made.contains(operand)) keep(operand);
        made.insert(inner.results.begin(), inner.results.end());
        for (const Region* region : inner.regions)
          made.insert(region->parameters.begin(), region->parameters.end());
      };
      if (is_cut(*op)) return note(*op);
      walk(*op, note);
    }
  }

  std::set<const Function*> cycle_;
};

/// The registers, and the frames and local arrays of all the calls in progress.
class Stack {
public:
  Stack(const Plan& plan, Builder& b, Stacks& stacks, int height)
      : plan_(plan), b_(b), interleave_(b.emit(Opcode::LocalInterleave, DType::Int64)),
        registers_(b.address(local_memory(register_bytes, std::ssize(plan.registers) + 1))) {
    int64_t frame_bytes = 0;
    for (const auto& [bytes, count] : plan.frame) frame_bytes += bytes * count;
    for (const Allocation* local : plan.locals) frame_bytes += local->bytes();
    limit =
        std::clamp(recursion_stack_bytes / frame_bytes, least_recursion_depth, max_recursion_depth);
    for (const auto& [bytes, count] : plan.frame)
      frames_[bytes] = b.address(stacks.frames(height, bytes, count * limit));

    // A result might point into a local array, which the next call must then leave alone.
    const auto is_pointer = [](const Value* result) { return result->type.is_pointer; };
    const bool may_escape =
        std::ranges::any_of(plan.pieces[0].function->root().results, is_pointer);
    for (const Allocation* local : plan.locals)
      locals_[local] =
          b.address(may_escape ? local_memory(local->element_bytes, local->count * limit)
                               : stacks.reused(local->element_bytes, local->count * limit));
  }

  Value* local(Value* depth, const Allocation& array) const {
    return b_.offset(locals_.at(&array), b_.mul(depth, b_.mul(interleave_, array.bytes())));
  }
  Value* load(const Value* variable) const {
    return b_.load(variable->type, register_of(variable));
  }

  /// A variable that no other piece reads has no register.
  void store(const Values& variables, const Values& values) const {
    for (size_t at = 0; at < values.size(); ++at)
      if (plan_.registers.contains(variables[at])) b_.store(register_of(variables[at]), values[at]);
  }

  /// A frame starts with the piece at which its function's caller goes on.
  void set_return(Value* depth, int64_t piece) const {
    b_.store(slot(depth, size_of(plan_.return_type()), 0), b_.constant(plan_.return_type(), piece));
  }
  Value* return_of(Value* depth) const {
    const DType type = plan_.return_type();
    return b_.convert(b_.load(type, slot(depth, size_of(type), 0)), DType::Int64);
  }

  void push(Value* depth, const Op& call) const {
    for_each_pushed(depth, call,
                    [&](const Value* value, Value* place) { b_.store(place, load(value)); });
  }
  void pop(Value* depth, const Op& call) const {
    for_each_pushed(depth, call, [&](const Value* value, Value* place) {
      b_.store(register_of(value), b_.load(value->type, place));
    });
  }

  int64_t limit;

private:
  Value* register_of(const Value* variable) const {
    return b_.offset(registers_,
                     b_.mul(interleave_, register_bytes * plan_.registers.at(variable)));
  }

  Value* slot(Value* depth, int64_t bytes, int64_t number) const {
    return b_.offset(frames_.at(bytes), b_.mul(b_.add(b_.mul(depth, plan_.frame.at(bytes)), number),
                                               b_.mul(interleave_, bytes)));
  }

  template <typename Visit> void for_each_pushed(Value* depth, const Op& call, Visit visit) const {
    std::map<int64_t, int64_t> used{{size_of(plan_.return_type()), 1}};
    for (const Value* value : plan_.pushed.at(&call))
      visit(value, slot(depth, value->type.bytes(), used[value->type.bytes()]++));
  }

  const Plan& plan_;
  Builder& b_;
  Value* interleave_;
  Value* registers_;
  std::map<int64_t, Value*> frames_; ///< By the size of their elements.
  std::map<const Allocation*, Value*> locals_;
};

/// Emits one piece, which ends by giving `step` the next piece and its depth.
class PieceRewriter final : public Rewriter {
public:
  PieceRewriter(const Plan& plan, const Piece& piece, const Stack& stack, Builder& builder,
                Op& step, Value* depth)
      : Rewriter(*piece.function, builder), plan_(plan), piece_(piece), stack_(stack), step_(step),
        depth_(depth) {}

  void run() {
    for (size_t at = 0; at < source.parameters().size(); ++at)
      if (plan_.invariants.contains(source.parameters()[at]))
        bind(source.parameters()[at], b.function().parameters()[at]);
    if (const Op* call = piece_.first > 0 ? piece_.region->ops[piece_.first - 1] : nullptr;
        call && plan_.is_recursive_call(*call)) {
      Values results;
      for (const Value* result : call->attributes.callee->root().results)
        results.push_back(stack_.load(result));
      stack_.pop(depth_, *call);
      stack_.store(call->results, results);
    }
    rewrite_ops(*piece_.region, piece_.first);
  }

  Value* lookup(const Value* value) override {
    if (value->is_constant() || is_bound(value)) return Rewriter::lookup(value);
    if (!Plan::is_position(value)) return stack_.load(value);
    const Op& op = *value->op;
    const bool is_local =
        op.attributes.allocation && op.attributes.allocation->space == Allocation::Space::Local;
    return is_local ? stack_.local(depth_, *op.attributes.allocation)
                    : b.emit(op.opcode, value->type, {}, op.attributes);
  }

private:
  void rewrite(const Op& op) override {
    if (plan_.is_recursive_call(op)) return call(op);
    if (plan_.is_cut(op) && op.opcode == Opcode::If)
      return b.exit(step_, {b.select(lookup(op.operands[0]), start_of(*op.regions[0]),
                                     start_of(*op.regions[1])),
                            depth_});
    if (plan_.is_cut(op)) return enter(op.body(), op.operands);
    if (op.opcode == Opcode::Repeat && plan_.is_cut(*op.enclosing()))
      return enter(*op.parent, op.operands);
    if (op.opcode == Opcode::Exit && plan_.is_cut(*op.target)) return leave(op);
    if (op.is_pure() && Plan::is_position(op.result())) return;
    copy(op);
    if (op.parent == piece_.region && !b.is_terminated())
      stack_.store(op.results, lookup_all(op.results));
  }

  Value* start_of(const Region& region) { return b.int64(plan_.starts.at(&region)); }

  void enter(const Region& region, const Values& arguments) {
    stack_.store(region.parameters, lookup_all(arguments));
    b.exit(step_, {start_of(region), depth_});
  }

  void leave(const Op& exit) {
    stack_.store(exit.target->results, lookup_all(exit.operands));
    if (exit.target->parent) b.exit(step_, {b.int64(plan_.afters.at(exit.target)), depth_});
    else b.exit(step_, {stack_.return_of(depth_), b.sub(depth_, 1)});
  }

  void call(const Op& op) {
    const Function& callee = *op.attributes.callee;
    Value* deeper = b.add(depth_, 1);
    b.check(b.lt(deeper, stack_.limit), FaultKind::Recursion, {b.int64(stack_.limit)});
    stack_.push(depth_, op);
    stack_.store(callee.parameters(), lookup_all(op.operands));
    stack_.set_return(deeper, plan_.afters.at(&op));
    b.exit(step_, {start_of(callee.root().body()), deeper});
  }

  const Plan& plan_;
  const Piece& piece_;
  const Stack& stack_;
  Op& step_;
  Value* depth_;
};

FunctionPtr as_loop(const Function& entry, const Plan& plan, Stacks& stacks, int height) {
  auto twin = std::make_unique<Function>(entry.name());
  Builder b(*twin);
  b.location = plan.afters.begin()->first->location;
  for (const Value* parameter : entry.parameters())
    twin->add_parameter(b.region(), parameter->type);
  const Stack stack(plan, b, stacks, height);
  Value* bottom = b.int64(0);
  stack.store(entry.parameters(), twin->parameters());
  stack.set_return(bottom, std::ssize(plan.pieces));
  b.loop(
      {b.int64(0), bottom},
      [&](Op& loop, const Values& state) {
        Op& step = *b.open(Opcode::Scope);
        b.inside(step.body(), [&] {
          for (const Piece& piece : plan.pieces)
            b.when(b.eq(state[0], &piece - plan.pieces.data()),
                   [&] { PieceRewriter(plan, piece, stack, b, step, state[1]).run(); });
          b.exit(loop);
        });
        b.close(step);
        return step.results;
      },
      Hint::KeepRolled);
  Values results;
  for (const Value* result : entry.root().results) results.push_back(stack.load(result));
  b.exit(twin->root(), results);
  return twin;
}

} // namespace

std::shared_ptr<Allocation> Stacks::allocate(int64_t element_bytes, int64_t count) {
  std::shared_ptr<Allocation> memory = local_memory(element_bytes, count);
  owned_.insert(memory.get());
  return memory;
}

std::shared_ptr<const Allocation> Stacks::frames(int height, int64_t element_bytes, int64_t count) {
  std::shared_ptr<Allocation>& memory = frames_[{height, element_bytes}];
  if (!memory) memory = allocate(element_bytes, count);
  // Nothing reads its size until every call has been inlined.
  memory->count = std::max(memory->count, count);
  return memory;
}

std::shared_ptr<const Allocation> Stacks::reused(int64_t element_bytes, int64_t count) {
  return allocate(element_bytes, count);
}

const Recursions::Functions& Recursions::reached_from(const Function& function) {
  const auto [entry, is_new] = reached_.try_emplace(&function);
  Functions& reached = entry->second;
  for (std::vector<const Function*> pending(is_new ? 1 : 0, &function); !pending.empty();) {
    const Function* next = pending.back();
    pending.pop_back();
    walk(next->root(), [&](const Op& op) {
      if (op.attributes.callee && reached.insert(op.attributes.callee).second)
        pending.push_back(op.attributes.callee);
    });
  }
  return reached;
}

Recursions::Functions Recursions::cycle_of(const Function& function) {
  Functions cycle = reached_from(function);
  std::erase_if(cycle,
                [&](const Function* other) { return !reached_from(*other).contains(&function); });
  return cycle;
}

int Recursions::height_of(const Function& function) {
  if (const auto known = heights_.find(&function); known != heights_.end()) return known->second;
  int height = 0;
  for (const Function* inner : reached_from(function))
    if (reached_from(*inner).contains(inner) && !reached_from(*inner).contains(&function))
      height = std::max(height, height_of(*inner) + 1);
  return heights_[&function] = height;
}

const Function* Recursions::without_recursion(const Function& function) {
  if (!reached_from(function).contains(&function)) return &function;
  FunctionPtr& twin = twins_[&function];
  if (!twin)
    twin = as_loop(function, Plan(function, cycle_of(function)), stacks_, height_of(function));
  return twin.get();
}

} // namespace ws::passes
