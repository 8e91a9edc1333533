// What a Python expression in a kernel stands for, while the kernel is being compiled.
#pragma once

#include "ir/builder.h"
#include "types/composite.h"
#include "types/scalar_type.h"

#include <functional>
#include <optional>
#include <variant>

namespace ws::builtins {

struct Builtin;
struct Context;
struct ObjectType;
struct Value;

struct Scalar {
  /// A weak float constant stays float64 here whatever its type, so that it loses no digits. So do
  /// the parts of a weak complex constant, of which this is the real one.
  ir::Value* value = nullptr;
  ScalarType type;
  /// Made from literals and captured numbers alone. Only this, and never what the optimiser happens
  /// to prove, decides what a program may use as a shape and which of its branches are typed.
  bool is_constant = false;
  ir::Value* imag = nullptr;              ///< Only in a complex number.
  const Composite* enumeration = nullptr; ///< Of a member of an IntEnum.
};

/// A record is a 0-d array of them.
struct Array {
  DType dtype = DType::Bool;
  bool writable = false;
  ir::Value* data = nullptr;
  ir::Values extents;
  ir::Values strides; ///< In bytes.
  const Composite* composite = nullptr;
  bool is_word_aligned = true; ///< False for complex64 that may be aligned only as its parts are.
  std::string name = {};       ///< How the source last spelled it, for reports.

  ElementType element() const { return {dtype, composite}; }
  /// Its address, extents and strides; and an array of its type with the first of `others`.
  ir::Values parts() const;
  Array with_parts(std::span<ir::Value* const> others) const;
};

struct Tuple {
  std::vector<Value> elements;
  const Composite* named = nullptr; ///< Has a field for each element.
};

/// `start:stop:step`. A bound that is left out is None.
struct Slice {
  std::vector<Value> bounds;
};

/// None on some paths, and a number, an array or a tuple on others.
struct MaybeNone {
  ir::Value* is_present = nullptr;
  std::vector<Value> value; ///< One.
};

/// A device function, and then its first argument.
struct BoundMethod {
  std::vector<Value> parts;
};

/// A value of a type that a family of builtins defines, such as a reducer.
struct Object {
  std::shared_ptr<const ObjectType> type;
  ir::Values parts;
};

struct None {
  bool operator==(const None&) const = default;
};

struct Ellipsis {
  bool operator==(const Ellipsis&) const = default;
};

/// Of ASCII alone, so that they can stand wherever a string can. Other bytes are an array.
struct Bytes {
  std::shared_ptr<const ir::Allocation> memory;

  bool operator==(const Bytes& other) const { return memory->contents == other.memory->contents; }
};

/// Something that is an error only once it is used.
struct Unusable {
  std::string problem;
  std::string remedy;
};

/// A Python object that exists only at compile time, such as a module or a device function.
class HostObject {
public:
  virtual ~HostObject() = default;
  virtual std::string describe() const = 0;
  /// Such as "numpy.integer", if it is a class.
  virtual std::string qualified_name() const { return {}; }
};

using Host = std::shared_ptr<const HostObject>;

/// A lambda or a nested function.
struct Closure {
  Host function;
  /// Its defaults; then, once it leaves the function that defines it, the variables that it reads.
  Tuple parts;
  bool is_bound = false;
};

/// The alternatives that have no run-time part, None aside.
using Static =
    std::variant<DType, const Composite*, const Builtin*, Host, std::string, Bytes, Ellipsis>;

struct Value : std::variant<None, Scalar, Array, Tuple, Slice, MaybeNone, BoundMethod, Object,
                            Closure, Static, Unusable> {
  using variant::variant;

  template <typename Kind> const Kind* as() const { return std::get_if<Kind>(this); }

  template <typename Kind> const Kind* as_static() const {
    const auto* known = as<Static>();
    if constexpr (std::is_same_v<Kind, std::string>)
      if (const auto* bytes = std::get_if<Bytes>(known)) return &bytes->memory->contents;
    return std::get_if<Kind>(known);
  }

  template <typename Object> const Object* as_host() const {
    const auto* host = as_static<Host>();
    return host ? dynamic_cast<const Object*>(host->get()) : nullptr;
  }
};

using Arguments = std::vector<Value>;

/// What can be done with an Object. Each operation gets the object's parts, and may be absent.
struct ObjectType {
  std::string description; ///< Types with the same description are the same.
  std::function<std::optional<Value>(const ir::Values&, const std::string& name)> attribute = {};
  std::function<Value(const Context&, const ir::Values&, const Value& index)> item = {};
  std::function<void(const Context&, const ir::Values&, const Value& index, const Value& item)>
      store = {};
  /// With `item`, it lets a loop run over the object.
  std::function<ir::Value*(ir::Builder&, const ir::Values&)> length = {};
  std::function<Value(const Context&, const ir::Values&, const Arguments&)> call = {};
  std::vector<std::string> parameters = {}; ///< Of `call`.
  bool last_is_optional = false;
  bool is_variadic = false;
  const Composite* composite = nullptr;         ///< Of a time, or of a member of an enum.
  std::optional<ScalarType> range_element = {}; ///< Of a range.
  /// Makes the object usable as the dtype of a 1-d shared array.
  std::function<Value(const Context&, const Value& length)> shared_array = {};
};

/// For messages: "float32", "a 2-d int8 array", "the module math".
std::string describe(const Value& value);

/// The number, if `value` is an integer constant.
std::optional<Int128> constant_integer(const Value& value);

/// Bytes as a uint8 array; anything else as it is.
Value bytes_as_array(ir::Builder& b, const Value& value);

/// A tuple's elements, or else the value alone.
std::vector<Value> elements_of(const Value& value);

} // namespace ws::builtins
