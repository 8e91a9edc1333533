#include "builtins/builtin.h"
#include "builtins/elements.h"
#include "support/text.h"

namespace ws::builtins {
namespace {

using ir::AtomicKind;

/// The dtypes that an operation is defined for. Only the last has any of 16 bits.
enum class Domain : uint8_t { Unsigned, Integers, Numbers, ShortNumbersToo };

struct Operation {
  std::string_view name;
  AtomicKind kind;
  Domain domain;
  std::string_view effect;
  bool negates = false;
};

constexpr auto operations = std::to_array<Operation>({
    {"add", AtomicKind::Add, Domain::ShortNumbersToo, "Adds `val`"},
    {"sub", AtomicKind::Add, Domain::ShortNumbersToo, "Subtracts `val`", true},
    {"and_", AtomicKind::And, Domain::Integers, "Stores `old & val`"},
    {"or_", AtomicKind::Or, Domain::Integers, "Stores `old | val`"},
    {"xor", AtomicKind::Xor, Domain::Integers, "Stores `old ^ val`"},
    {"exch", AtomicKind::Exchange, Domain::ShortNumbersToo, "Stores `val`"},
    {"inc", AtomicKind::Increment, Domain::Unsigned, "Stores 0 if `old >= val`, else `old + 1`"},
    {"dec", AtomicKind::Decrement, Domain::Unsigned,
     "Stores `val` if `old == 0 or old > val`, else `old - 1`"},
    {"max", AtomicKind::Max, Domain::Numbers, "Stores `val` if `val > old`"},
    {"min", AtomicKind::Min, Domain::Numbers, "Stores `val` if `val < old`"},
    {"nanmax", AtomicKind::NanMax, Domain::Numbers,
     "Stores `val` if `val > old`, or if only `old` is NaN"},
    {"nanmin", AtomicKind::NanMin, Domain::Numbers,
     "Stores `val` if `val < old`, or if only `old` is NaN"},
});
constexpr Operation cas{"cas", AtomicKind::CompareAndSwap, Domain::Integers,
                        "Stores `val` if `old == expected`"};
constexpr Operation compare_and_swap{"compare_and_swap", cas.kind, cas.domain,
                                     "`cas` on the first element of a 1-d array"};

std::string describe(Domain domain) {
  if (domain == Domain::ShortNumbersToo) return "16-bit to 64-bit integers or floats";
  return concat("32-bit or 64-bit ",
                std::array{"unsigned integers", "integers", "integers or floats"}.at(
                    static_cast<size_t>(domain)));
}

bool covers(Domain domain, DType dtype) {
  if (bits_of(dtype) < (domain == Domain::ShortNumbersToo ? 16 : 32) || is_complex(dtype))
    return false;
  return domain >= Domain::Numbers ||
         (domain == Domain::Integers ? is_integer(dtype) : is_unsigned(dtype));
}

Value update(const Context& context, const Operation& operation, const Value& target,
             const Value& index, const Value& value, const Value* expected = nullptr) {
  const std::string name = concat("atomic.", operation.name);
  // The views of as_vectors and as_matrices add element by element.
  if (const auto own =
          context.call_method(concat("_atomic_", operation.name), {target, index, value}))
    return *own;
  const Array& array = context.array(target, "the first argument of " + name);
  if (!covers(operation.domain, array.dtype))
    context.fail(concat(name, " is not defined for ", array.element().name(), " arrays"),
                 is_complex(array.dtype)
                     ? "Update its floats apart, through the views array.real and array.imag."
                     : concat("Use an array of ", describe(operation.domain), "."));

  ir::Access access = write_access(context, array, context.as_bound(index), value);
  if (operation.negates) access.value = context.b.negate(access.value);
  if (expected)
    access.expected = context.as(context.scalar(*expected, "the expected value"), array.dtype);
  if (operation.kind == AtomicKind::Exchange) access.value = context.b.reinterpret(access.value);
  return Scalar{context.b.bitcast(context.b.atomic(operation.kind, access), array.dtype),
                {array.dtype}};
}

void add_operation(BuiltinTable& table, const Operation& operation,
                   std::vector<std::string> parameters, Builtin::Expand expand) {
  add_intrinsic(table, concat("atomic.", operation.name), std::move(parameters), std::move(expand),
                concat(operation.effect, ", indivisibly. Returns the old element. For ",
                       describe(operation.domain), "."));
}

} // namespace

void add_atomics(BuiltinTable& table) {
  for (const Operation& operation : operations) {
    add_operation(table, operation, {"ary", "idx", "val"},
                  [&operation](const Context& context, const Arguments& given) {
                    return update(context, operation, given[0], given[1], given[2]);
                  });
  }
  add_operation(table, cas, {"ary", "idx", "expected", "val"},
                [](const Context& context, const Arguments& given) {
                  return update(context, cas, given[0], given[1], given[3], &given[2]);
                });
  add_operation(table, compare_and_swap, {"ary", "expected", "val"},
                [](const Context& context, const Arguments& given) {
                  return update(context, compare_and_swap, given[0], context.python_int(0),
                                given[2], &given[1]);
                });
}

} // namespace ws::builtins
