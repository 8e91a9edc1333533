#include "python/unsupported_syntax.h"

#include "support/text.h"

namespace ws::python {
namespace {

struct Refusal {
  std::string_view kinds; ///< Each between spaces.
  std::string_view what;
  std::string_view remedy;
};

constexpr auto refusals = std::to_array<Refusal>({
    {" List ListComp ", "a list", "Use a tuple, or an array from local.array."},
    {" Dict DictComp ", "a dict", "Use an array, indexed by integers."},
    {" Set SetComp ", "a set", "Use a tuple."},
    {" GeneratorExp Yield YieldFrom ", "a generator", "Write a `for` loop over range(...)."},
    {" keyword ", "unpacking with **", "Name each argument."},
    {" MatMult ", "the operator @=", "Write `x = x @ y`, or the sum of products as a loop."},
    {" FunctionDef AsyncFunctionDef ClassDef ", "a nested class, coroutine or decorated function",
     "Define it outside the kernel, as a function decorated with jit."},
    {" Import ImportFrom ", "`import`", "Import at the top of the file."},
    {" Global Nonlocal ", "`global`, or `nonlocal` outside a nested function,",
     "Captured names are constants; write results to an array argument."},
    {" Try TryStar ", "`try`", "Test for the condition with `if`."},
    {" Raise ", "`raise` alone or with `from`", "Name the exception, as in raise ValueError."},
    {" With AsyncWith ", "`with`", "Put the `with` around the launch."},
    {" Delete ", "`del`", "Leave the statement out."},
    {" MatchMapping MatchClass MatchStar ", "this pattern",
     "Match values, or tuples of a fixed length; or use `if` with isinstance()."},
    {" JoinedStr TemplateStr ", "an f-string",
     "Pass the text and the numbers as separate arguments."},
});

} // namespace

builtins::Unusable unsupported_syntax(const std::string& kind) {
  const std::string key = concat(" ", kind, " ");
  for (const Refusal& refusal : refusals)
    if (refusal.kinds.find(key) != std::string_view::npos)
      return {concat(refusal.what, " is not supported in kernels"), std::string(refusal.remedy)};
  return {concat("this syntax (", kind, ") is not supported in kernels"),
          "Move it out of the kernel."};
}

} // namespace ws::python
