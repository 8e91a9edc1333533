// The types that are made of numbers without being numbers.
#pragma once

#include "types/dtype.h"

#include <string>
#include <vector>

namespace ws {

struct Composite;

/// What an array or a field holds. With a composite, the dtype means nothing.
struct ElementType {
  DType dtype = DType::Bool;
  const Composite* composite = nullptr;

  int64_t bytes() const;
  int64_t alignment() const;
  std::string name() const;
  bool operator==(const ElementType&) const = default;
};

struct Field {
  std::string name;
  int64_t offset = 0;
  ElementType type = {};
  std::vector<int64_t> shape = {};
};

/// There is one object for each such type, so they compare by address.
struct Composite {
  enum class Kind : uint8_t {
    Record, ///< Reading one from an array gives a reference.
    Tuple,  ///< Reading one gives a copy. A named tuple's class has names alone, and no size.
    Vector, ///< A Tuple with arithmetic: see builtins/vectors.h.
    Date,   ///< An int64, in `unit`s.
    Duration,
    Text, ///< UTF-32, padded with zeros.
    Bytes,
    Enum,    ///< One number. If that is the member's value, there is a field for it.
    IntEnum, ///< An integer, which remembers its class until it is computed with.
  };

  Kind kind;
  std::string name;
  int64_t bytes = 0;
  std::vector<Field> fields = {};
  std::string unit = {}; ///< As NumPy spells it. Empty for a time that takes the other's.

  bool is_time() const { return kind == Kind::Date || kind == Kind::Duration; }
  bool is_tuple() const { return kind == Kind::Tuple || kind == Kind::Vector; }
  const Field* find_field(std::string_view wanted) const;
};

/// The one object for types of this `identity`. It lasts as long as the process.
const Composite* intern(const Composite& type, const std::string& identity);
const Composite* time_type(Composite::Kind kind, const std::string& unit);

} // namespace ws
