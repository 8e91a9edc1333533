// The names of `cub`. Each step of `WarpReduce[T](storage[0]).Sum(x)` gives an Object whose type
// knows the next step.

#include "builtins/builtin.h"
#include "builtins/collective_algorithms.h"
#include "builtins/collective_items.h"
#include "builtins/subscripts.h"
#include "ir/warps.h"
#include "support/text.h"

#include <algorithm>

namespace ws::builtins {
namespace {

struct Family {
  std::string_view name;
  bool spans_block;
  bool scans;
};

/// A family with its parameters, such as BlockReduce[float32, 128].
struct Instance {
  Family family;
  ElementType element;
  int64_t threads;
  /// What the storage is an array of, and how many of those an item takes.
  DType word;
  int64_t words;

  std::string name() const {
    return concat(family.name, "[", element.name(), family.spans_block ? concat(", ", threads) : "",
                  "]");
  }
  std::string storage_name() const { return name() + ".TempStorage"; }
  int64_t storage_count() const { return (threads + warp_size - 1) / warp_size * words; }
};

struct Method {
  std::string_view name;
  bool scans;
  bool is_exclusive;
  bool takes_operator;
};

constexpr auto methods = std::to_array<Method>({
    {"Sum", false, false, false},
    {"Reduce", false, false, true},
    {"InclusiveSum", true, false, false},
    {"InclusiveScan", true, false, true},
    {"ExclusiveSum", true, true, false},
    {"ExclusiveScan", true, true, true},
});

Object make_object(ObjectType type, ir::Values parts = {}) {
  return {std::make_shared<const ObjectType>(std::move(type)), std::move(parts)};
}

template <Comparison op> Value second_if(const Context& context, const Arguments& operands) {
  return second_item_if(context, op, operands);
}

void require_exactly(const Context& context, DType dtype, const Instance& instance,
                     const Value& value) {
  const auto* scalar = value.as<Scalar>();
  if (!scalar || scalar->type.dtype != dtype)
    context.fail(concat(instance.name(), " takes ", name_of(dtype), ", not ", describe(value)),
                 concat("Cast the value with np.", name_of(dtype), "()."));
}

Value run(const Context& context, const Instance& instance, const Method& method,
          ir::Value* storage, const Arguments& arguments) {
  ir::Builder& b = context.b;
  const Value zero = zero_item(context, instance.element);
  const auto item = [&](const Value& value, std::string_view role) {
    return item_parts(context, zero, value, role);
  };
  const size_t operator_at = method.is_exclusive ? 2 : 1;
  const auto combine = [&](const ir::Values& left, const ir::Values& right) {
    const Arguments operands{item_from_parts(zero, left), item_from_parts(zero, right)};
    return item(method.takes_operator ? context.call(arguments[operator_at], operands)
                                      : add_items(context, operands),
                "the operator's result");
  };

  if (!instance.element.composite)
    require_exactly(context, instance.element.dtype, instance, arguments[0]);
  const ir::Values x = item(arguments[0], "the item");
  if (instance.family.spans_block) {
    ir::Value* threads = ir::block_threads(b);
    b.check(b.eq(threads, instance.threads), FaultKind::BlockSize,
            {b.constant(DType::Int32, instance.threads)});
  }
  // A warp needs no storage here, but CUB's may, so the checker is told that it uses it.
  for (const int64_t is_end : {0, 1})
    if (!instance.family.spans_block)
      b.append(ir::Opcode::ClaimStorage, {storage},
               {.imm = is_end, .symbol = Collective::storage_name});
  const Collective collective{b, combine, instance.family.spans_block ? storage : nullptr};
  if (method.scans) {
    ir::Values initial;
    if (method.is_exclusive)
      initial = item(method.takes_operator ? arguments[1] : zero, "the initial value");
    return item_from_parts(zero, collective.scan(x, initial));
  }
  const bool has_count = arguments.size() > (method.takes_operator ? 2 : 1);
  ir::Value* valid =
      has_count
          ? context.as(context.integer(arguments.back(), "the count of valid items"), DType::Int64)
          : nullptr;
  return item_from_parts(zero, collective.reduce(x, valid));
}

Value bound_method(const Instance& instance, const Method& method, const ir::Values& storage) {
  ObjectType type{concat(instance.name(), ".", method.name)};
  type.parameters = {"x"};
  if (method.is_exclusive && method.takes_operator) type.parameters.emplace_back("initial");
  if (method.takes_operator) type.parameters.emplace_back("op");
  if (!method.scans) type.parameters.emplace_back("valid_items");
  type.last_is_optional = !method.scans;
  type.call = [=](const Context& context, const ir::Values& parts, const Arguments& arguments) {
    return run(context, instance, method, parts[0], arguments);
  };
  return make_object(std::move(type), storage);
}

Value bind_storage(const Context& context, const Instance& instance, const Value& storage) {
  if (describe(storage) != "a " + instance.storage_name())
    context.fail(
        concat(instance.name(), " takes a ", instance.storage_name(), ", not ", describe(storage)),
        "Pass one element of shared.array(n, R.TempStorage), for the same R.");
  ObjectType type{"a " + instance.name()};
  type.attribute = [=](const ir::Values& parts, const std::string& name) -> std::optional<Value> {
    const auto* method = std::ranges::find(methods, name, &Method::name);
    if (method == methods.end() || method->scans != instance.family.scans) return std::nullopt;
    return bound_method(instance, *method, parts);
  };
  return make_object(std::move(type), storage.as<Object>()->parts);
}

/// An array of TempStorage is a shared array with one more axis, for the warps.
Value storage_array(const Context& context, const Instance& instance, const Value& length) {
  const Value shape = Tuple{{length, context.python_int(instance.storage_count())}};
  const Array memory = *find_builtin(device_module, "shared.array")
                            ->expand(context, {shape, Static{instance.word}})
                            .as<Array>();
  ObjectType type{"an array of " + instance.storage_name()};
  type.item = [=](const Context& inner, const ir::Values& parts, const Value& index) {
    ir::Value* position = checked_position(inner, index, parts[1], FaultKind::ArrayIndex);
    ir::Value* offset = inner.b.mul(position, instance.storage_count() * size_of(instance.word));
    return make_object({"a " + instance.storage_name()}, {inner.b.offset(parts[0], offset)});
  };
  return make_object(std::move(type), {memory.data, memory.extents[0]});
}

Value instance_type(const Instance& instance) {
  ObjectType storage{"the type " + instance.storage_name()};
  storage.shared_array = [=](const Context& context, const Value& length) {
    return storage_array(context, instance, length);
  };

  ObjectType type{instance.name()};
  type.attribute = [=](const ir::Values&, const std::string& name) {
    return name == "TempStorage" ? std::optional<Value>(make_object(storage)) : std::nullopt;
  };
  type.parameters = {"storage"};
  type.call = [=](const Context& context, const ir::Values&, const Arguments& arguments) {
    return bind_storage(context, instance, arguments[0]);
  };
  return make_object(std::move(type));
}

Value instantiate(const Context& context, const Family& family, const Arguments& parameters) {
  const std::string usage =
      concat("Write ", family.name, family.spans_block ? "[np.float32, 128]." : "[np.float32].");
  const size_t expected = family.spans_block ? 2 : 1;
  if (parameters.size() != expected)
    context.fail(concat(family.name, " takes ", counted(expected, "parameter", "parameters"),
                        ", not ", parameters.size()),
                 usage);
  const ElementType element = context.element_type(parameters[0]);
  if (element.composite ? !element.composite->is_tuple()
                        : element.dtype == DType::Bool || is_narrow(element.dtype))
    context.fail(concat(family.name, " is not defined for ", element.name()),
                 "Use an integer type, a wider float, or a named tuple of them.");
  const Int128 threads =
      family.spans_block ? constant_integer(parameters[1]).value_or(0) : warp_size;
  if (threads < 1 || threads > max_block_threads)
    context.fail(concat("the number of threads must be a constant from 1 to ", max_block_threads),
                 usage);
  const auto count = static_cast<int64_t>(threads);
  if (!element.composite) return instance_type({family, element, count, element.dtype, 1});
  const Value zero = zero_item(context, element);
  return instance_type(
      {family, element, count, DType::Int64, std::ssize(item_parts(context, zero, zero, "T"))});
}

void add_family(BuiltinTable& table, const Family& family, const std::string& doc) {
  ObjectType type{std::string(family.name)};
  type.item = [=](const Context& context, const ir::Values&, const Value& index) {
    return instantiate(context, family, elements_of(index));
  };
  std::vector<std::string> parameters{"T", "N"};
  parameters.resize(family.spans_block ? 2 : 1);
  add_intrinsic(
      table, concat("cub.", family.name), parameters,
      [=](const Context&, const Arguments&) { return make_object(type); }, doc,
      Builtin::Form::Template);
}

void add_functor(BuiltinTable& table, const std::string& name, const std::string& formula,
                 Value (*apply)(const Context&, const Arguments&)) {
  ObjectType type{concat("cub.", name, "()")};
  type.parameters = {"a", "b"};
  type.call = [=](const Context& context, const ir::Values&, const Arguments& arguments) {
    return apply(context, arguments);
  };
  add_intrinsic(
      table, "cub." + name, {}, [=](const Context&, const Arguments&) { return make_object(type); },
      concat("The operator `", formula, "`, for `Reduce` and the scans."));
}

} // namespace

void add_collectives(BuiltinTable& table) {
  add_family(table, {"WarpReduce", false, false},
             "Reduces one `T` from each lane of a warp, into lane 0.");
  add_family(table, {"BlockReduce", true, false},
             "Reduces one `T` from each of a block's `N` threads, into thread 0.");
  add_family(table, {"WarpScan", false, true},
             "Running totals of one `T` from each lane of a warp.");
  add_family(table, {"BlockScan", true, true},
             "Running totals of one `T` from each of a block's `N` threads.");
  add_functor(table, "Sum", "a + b", add_items);
  add_functor(table, "Max", "b if a < b else a", second_if<Comparison::Less>);
  add_functor(table, "Min", "b if b < a else a", second_if<Comparison::Greater>);
}

} // namespace ws::builtins
