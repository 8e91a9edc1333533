// Python's operators, as the functions of its module `operator`.

#include "builtins/arithmetic.h"
#include "builtins/builtin.h"
#include "builtins/comparisons.h"
#include "builtins/subscripts.h"
#include "support/text.h"

namespace ws::builtins {

void add_operators(BuiltinTable& table) {
  const auto add = [&](std::string name, std::vector<std::string> parameters,
                       Builtin::Expand expand) {
    table.push_back({"operator", std::move(name), std::move(parameters), "", std::move(expand)});
  };
  // In the order of our enumerations.
  constexpr auto binaries =
      std::to_array<std::string_view>({"add", "sub", "mul", "truediv", "floordiv", "mod", "pow",
                                       "lshift", "rshift", "and_", "or_", "xor"});
  constexpr std::array comparisons{"eq", "ne", "lt", "le", "gt", "ge", "is_", "is_not"};
  constexpr std::array unaries{"neg", "pos", "invert"};
  for (size_t at = 0; at < binaries.size(); ++at) {
    const auto expand = [at](const Context& context, const Arguments& given) {
      return binary(context, static_cast<BinaryOperator>(at), given[0], given[1]);
    };
    add(std::string(binaries.at(at)), {"a", "b"}, expand);
    add(concat("i", binaries.at(at).substr(0, binaries.at(at).find('_'))), {"a", "b"}, expand);
  }
  for (size_t at = 0; at < comparisons.size(); ++at)
    add(comparisons.at(at), {"a", "b"}, [at](const Context& context, const Arguments& given) {
      return compare(context, static_cast<Comparison>(at), given[0], given[1]);
    });
  for (size_t at = 0; at < unaries.size(); ++at)
    add(unaries.at(at), {"a"}, [at](const Context& context, const Arguments& given) {
      return unary(context, static_cast<UnaryOperator>(at), given[0]);
    });
  add("not_", {"a"}, [](const Context& context, const Arguments& given) {
    return logical_not(context, given[0]);
  });
  add("getitem", {"a", "b"}, [](const Context& context, const Arguments& given) {
    return load_item(context, given[0], given[1]);
  });
}

} // namespace ws::builtins
