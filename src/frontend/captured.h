// What a kernel takes from the Python program around it.
#pragma once

#include "builtins/value.h"
#include "types/argument_type.h"

#include <complex>
#include <optional>

namespace ws::frontend {

struct Number {
  std::variant<bool, Int128, double, std::complex<double>> value;
  std::optional<DType> dtype = {}; ///< Of a NumPy scalar; none for a Python number.
};

/// A copy of a captured array, in row-major order.
struct ConstantArray {
  ElementType element;
  std::vector<int64_t> shape;
  std::shared_ptr<const ir::Allocation> memory;
};

/// A captured device array, which each launch passes after the arguments.
struct HiddenArgument {
  ArgumentType type;
  int64_t first_word; ///< Among those of all such arrays.
};

struct Captured;

/// `operands[0][operands[1]]`, written outside the kernel, as in `Fold = cub.WarpReduce[T]`.
struct Subscript {
  std::vector<Captured> operands;
};

/// The elements of a named tuple, the bounds of a slice (whose type is null), or the one number of
/// a time or of an enum's member.
struct Typed {
  const Composite* type;
  std::vector<Captured> parts;
};

/// A literal or a captured object: a number, an array, a tuple, or a value with no run-time part.
struct Captured : std::variant<builtins::Value, Number, ConstantArray, HiddenArgument, Subscript,
                               Typed, std::vector<Captured>> {
  using variant::variant;
};

struct ExceptionClass : builtins::HostObject {
  ExceptionClass(std::string name, int64_t number) : name(std::move(name)), number(number) {}
  std::string describe() const override { return "the exception " + name; }

  std::string name;
  int64_t number; ///< See Message.
};

/// What a class defines under a name.
struct Member {
  enum class Kind : uint8_t { Constant, Method, Property, ClassMethod };

  Kind kind;
  Captured value;
};

/// A module, a function's globals and closure, or any other object with attributes.
class Namespace : public builtins::HostObject {
public:
  virtual std::optional<Captured> lookup(const std::string& name) const = 0;
  /// `object[key]`, as of an enum or a dict.
  virtual std::optional<Captured> item(const std::string& /*key*/) const { return std::nullopt; }
  /// Those that `lookup` would find, for advice on spelling.
  virtual std::vector<std::string> names() const { return {}; }

  // Only a function's globals have this.
  /// Of a named tuple's class; or with null, among the methods of arrays that Python supplies.
  virtual std::optional<Member> member(const Composite* /*type*/,
                                       const std::string& /*name*/) const {
    return std::nullopt;
  }

  // Only an object has these.
  /// What a kernel can do instead of calling it. Empty if it has overloads, and so can be called.
  virtual std::string instead_of_calling() const { return {}; }
  /// The function that an overload gives for these arguments, of which the last are `keywords`.
  virtual Captured overload_for(const builtins::Arguments& /*given*/,
                                const std::vector<std::string>& /*keywords*/) const {
    return {};
  }
};

} // namespace ws::frontend
