// Barriers, fences and sleeping.

#include "builtins/builtin.h"
#include "builtins/comparisons.h"

namespace ws::builtins {
namespace {

using ir::FenceScope;
using ir::Opcode;

Value syncthreads(const Context& context, const Arguments& /*arguments*/) {
  context.b.append(Opcode::Barrier);
  return None{};
}

ir::Value* count_threads(const Context& context, const Scalar& predicate) {
  return context.b.emit(Opcode::BarrierCount, DType::Int32, {predicate.value});
}

Value as_int32(const Context& context, ir::Value* value) {
  return context.result(value, {DType::Int32}, false);
}

Value syncthreads_count(const Context& context, const Arguments& arguments) {
  return as_int32(context, count_threads(context, truth(context, arguments[0])));
}

Value syncthreads_and(const Context& context, const Arguments& arguments) {
  return as_int32(context,
                  context.b.eq(count_threads(context, logical_not(context, arguments[0])), 0));
}

Value syncthreads_or(const Context& context, const Arguments& arguments) {
  return as_int32(context, context.b.ne(count_threads(context, truth(context, arguments[0])), 0));
}

Value this_grid(const Context& /*context*/, const Arguments& /*arguments*/) {
  ObjectType sync{"the grid's sync"};
  sync.call = [](const Context& context, const ir::Values&, const Arguments&) {
    context.b.append(Opcode::GridSync);
    return None{};
  };
  ObjectType grid{"the grid"};
  grid.attribute = [method = std::make_shared<const ObjectType>(sync)](const ir::Values&,
                                                                       const std::string& name) {
    return name == "sync" ? std::optional<Value>(Object{method, {}}) : std::nullopt;
  };
  return Object{std::make_shared<const ObjectType>(std::move(grid)), {}};
}

template <FenceScope scope> Value fence(const Context& context, const Arguments& /*arguments*/) {
  context.b.append(Opcode::Fence, {}, ir::Attributes::of(scope));
  return None{};
}

Value nanosleep(const Context& context, const Arguments& arguments) {
  context.b.append(Opcode::Sleep,
                   {context.as(context.integer(arguments[0], "the time"), DType::UInt32)});
  return None{};
}

} // namespace

void add_synchronization(BuiltinTable& table) {
  add_intrinsic(table, "syncthreads", {}, syncthreads,
                "Waits until every thread of the block has reached a barrier or has returned.");
  add_intrinsic(table, "syncthreads_count", {"predicate"}, syncthreads_count,
                "A barrier that returns, as int32, for how many threads `predicate` holds.");
  add_intrinsic(table, "syncthreads_and", {"predicate"}, syncthreads_and,
                "A barrier that returns 1 if `predicate` holds for every thread, else 0.");
  add_intrinsic(table, "syncthreads_or", {"predicate"}, syncthreads_or,
                "A barrier that returns 1 if `predicate` holds for some thread, else 0.");
  add_intrinsic(table, "cg.this_grid", {}, this_grid,
                "An object whose `sync()` waits for every thread of the launch. All its blocks "
                "must then fit on the device at once.");
  add_intrinsic(
      table, "threadfence_block", {}, fence<FenceScope::Block>,
      "Orders the thread's earlier memory accesses before its later ones, for its block.");
  add_intrinsic(table, "threadfence", {}, fence<FenceScope::Device>,
                "The same, for the whole device.");
  add_intrinsic(table, "threadfence_system", {}, fence<FenceScope::System>,
                "The same, for the host and other devices too.");
  add_intrinsic(table, "nanosleep", {"ns"}, nanosleep,
                "May pause the thread, for up to about twice `ns` nanoseconds.");
}

} // namespace ws::builtins
