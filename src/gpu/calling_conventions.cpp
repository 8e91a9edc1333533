// Wraps a lone device function, which stores its result through its first parameter:
//
//   f(result, x): *result = x + 1    =>   f(x): return x + 1                        C's
//                                         f(result, x): *result = x + 1; return 0   Numba's
//
// The body is inlined unchanged.

#include "gpu/calling_conventions.h"

#include "ir/rewriter.h"

namespace ws::gpu {
namespace {

using namespace ir;

/// `finish` gives what to return. It gets the memory of the result, if that is the wrapper's own.
FunctionPtr wrapped(const Function& inner, bool owns_result,
                    const std::function<Values(Builder&, Value*)>& finish) {
  auto outer = std::make_unique<Function>(inner.name());
  Builder b(*outer);
  Values arguments;
  if (owns_result)
    arguments.push_back(
        b.address(std::make_shared<Allocation>(Allocation{Allocation::Space::Stack, 16})));
  for (const Value* parameter : std::span(inner.parameters()).subspan(arguments.size()))
    arguments.push_back(outer->add_parameter(b.region(), parameter->type));
  Rewriter(inner, b).rewrite_inline(arguments);
  if (!b.is_terminated()) b.exit(outer->root(), finish(b, arguments[0]));
  return outer;
}

} // namespace

FunctionPtr with_c_convention(const Function& function, std::optional<DType> result) {
  return wrapped(function, true, [&](Builder& b, Value* memory) {
    return result ? Values{b.load(*result, memory)} : Values{};
  });
}

FunctionPtr with_numba_convention(const Function& function) {
  return wrapped(function, false,
                 [](Builder& b, Value*) { return Values{b.constant(DType::Int32, 0)}; });
}

} // namespace ws::gpu
