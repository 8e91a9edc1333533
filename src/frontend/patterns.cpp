#include "frontend/patterns.h"

#include "builtins/arithmetic.h"
#include "support/text.h"

#include <algorithm>

namespace ws::frontend {

using builtins::Array;
using builtins::Closure;
using builtins::MaybeNone;
using builtins::None;
using builtins::Object;
using builtins::Scalar;
using builtins::Static;
using builtins::Tuple;
using builtins::Unusable;

namespace {

/// The tuple of `element(index)`, or the first Unusable among them.
template <typename Element>
Value make_tuple(size_t length, const Composite* named, const Element& element) {
  Tuple tuple{{}, named};
  for (size_t index = 0; index < length; ++index) {
    tuple.elements.push_back(element(index));
    if (tuple.elements.back().template as<Unusable>()) return tuple.elements.back();
  }
  return tuple;
}

bool same_elements(const Array& a, const Array& b) {
  return a.element() == b.element() && a.extents.size() == b.extents.size();
}

/// The values within a closure, a slice or a bound method, which cross as a tuple of them would.
std::optional<Value> bundled_in(const Value& value) {
  if (const auto* closure = value.as<Closure>()) return closure->parts;
  if (const auto* slice = value.as<builtins::Slice>()) return Tuple{slice->bounds};
  if (const auto* method = value.as<builtins::BoundMethod>()) return Tuple{method->parts};
  return std::nullopt;
}

/// `bundle` with other values within, or else the Unusable that stands for them.
Value with_parts(Value bundle, const Value& parts) {
  const auto* tuple = parts.as<Tuple>();
  if (!tuple) return parts;
  if (auto* closure = std::get_if<Closure>(&bundle)) closure->parts = *tuple;
  if (auto* slice = std::get_if<builtins::Slice>(&bundle)) slice->bounds = tuple->elements;
  if (auto* method = std::get_if<builtins::BoundMethod>(&bundle)) method->parts = tuple->elements;
  return bundle;
}

/// Whether they differ at most in the values within.
bool are_like_bundles(const Value& a, const Value& b) {
  if (a.index() != b.index() || !bundled_in(a)) return false;
  const auto* closure = a.as<Closure>();
  return !closure || (closure->function == b.as<Closure>()->function &&
                      closure->is_bound == b.as<Closure>()->is_bound);
}

Value parts_in(const Value& bundle) { return bundled_in(bundle).value_or(Value{}); }

const Value& unless_none(Value&&) = delete;
const Value& unless_none(const Value& value) {
  return value.as<MaybeNone>() ? value.as<MaybeNone>()->value[0] : value;
}

/// For two patterns, of which one is or may be None. Nothing if zeros cannot stand for the other.
std::optional<Value> unify_with_none(const TypingRules& rules, const Value& a, const Value& b,
                                     const std::string& subject) {
  const Value& x = unless_none(a);
  const Value& y = unless_none(b);
  const Value present = x.as<None>() ? y : y.as<None>() ? x : unify(rules, x, y, subject);
  if (!(present.as<Scalar>() || present.as<Array>() || present.as<Tuple>()) ||
      needs_assigning(present))
    return std::nullopt;
  return MaybeNone{nullptr, {present}};
}

/// The class of a tuple that is now of the one, and now of the other.
const Composite* common_names(const Composite* a, const Composite* b) {
  return a && b && std::ranges::equal(a->fields, b->fields, {}, &Field::name, &Field::name)
             ? a
             : nullptr;
}

ir::Value* take(std::span<ir::Value* const>& parts) {
  ir::Value* first = parts.front();
  parts = parts.subspan(1);
  return first;
}

} // namespace

bool same_type(const Value& a, const Value& b) {
  if (a.index() != b.index()) return false;
  if (const auto* scalar = a.as<Scalar>())
    return scalar->type == b.as<Scalar>()->type &&
           scalar->enumeration == b.as<Scalar>()->enumeration;
  if (const auto* array = a.as<Array>())
    return same_elements(*array, *b.as<Array>()) && array->writable == b.as<Array>()->writable &&
           array->is_word_aligned == b.as<Array>()->is_word_aligned;
  if (const auto* tuple = a.as<Tuple>())
    return tuple->named == b.as<Tuple>()->named &&
           std::ranges::equal(tuple->elements, b.as<Tuple>()->elements, same_type);
  if (bundled_in(a)) return are_like_bundles(a, b) && same_type(parts_in(a), parts_in(b));
  if (a.as<MaybeNone>()) return same_type(unless_none(a), unless_none(b));
  if (a.as<Object>())
    return describe(a) == describe(b) &&
           a.as<Object>()->type->composite == b.as<Object>()->type->composite;
  if (const auto* known = a.as<Static>()) return *known == *b.as<Static>();
  return true;
}

Value unify(const TypingRules& rules, const Value& a, const Value& b, const std::string& subject) {
  if (b.as<Unusable>()) return b;
  if (a.as<Unusable>() || same_type(a, b)) return a;
  if (a.as<Scalar>() && b.as<Scalar>())
    return Scalar{nullptr, rules.unify(a.as<Scalar>()->type, b.as<Scalar>()->type)};
  if (a.as<Array>() && b.as<Array>() && same_elements(*a.as<Array>(), *b.as<Array>())) {
    Array both = *a.as<Array>();
    both.writable &= b.as<Array>()->writable;
    both.is_word_aligned &= b.as<Array>()->is_word_aligned;
    return both;
  }
  if (are_like_bundles(a, b)) return with_parts(a, unify(rules, parts_in(a), parts_in(b), subject));
  if (a.as<None>() || b.as<None>() || a.as<MaybeNone>() || b.as<MaybeNone>())
    if (const std::optional<Value> maybe = unify_with_none(rules, a, b, subject)) return *maybe;
  if (a.as<Tuple>() && b.as<Tuple>()) {
    const std::vector<Value>& xs = a.as<Tuple>()->elements;
    const std::vector<Value>& ys = b.as<Tuple>()->elements;
    if (xs.size() == ys.size())
      return make_tuple(xs.size(), common_names(a.as<Tuple>()->named, b.as<Tuple>()->named),
                        [&](size_t at) { return unify(rules, xs[at], ys[at], subject); });
  }
  return Unusable{
      concat(subject, " is ", describe(a), " on one path and ", describe(b), " on another"),
      "Give it the same kind of value on every path."};
}

Value require_fit(const Value& pattern, const Value& value, const std::string& subject) {
  if (pattern.as<MaybeNone>() && !value.as<None>()) {
    const Value fitting = require_fit(unless_none(pattern), unless_none(value), subject);
    return fitting.as<Unusable>() ? fitting : pattern;
  }
  if (const auto* tuple = pattern.as<Tuple>()) {
    return make_tuple(tuple->elements.size(), tuple->named, [&](size_t at) {
      return require_fit(tuple->elements[at], value.as<Tuple>()->elements[at], subject);
    });
  }
  const auto* scalar = pattern.as<Scalar>();
  if (!scalar || !overflows(*value.as<Scalar>(), scalar->type)) return pattern;
  return Unusable{concat(subject, " is ", describe(pattern), " on one path, which cannot hold the ",
                         to_string(value.as<Scalar>()->value->integer()), " of another"),
                  "Cast the constant to a type that holds both, such as np.int64()."};
}

bool needs_assigning(const Value& pattern) {
  if (const std::optional<Value> parts = bundled_in(pattern)) return needs_assigning(*parts);
  const auto* tuple = pattern.as<Tuple>();
  return tuple ? std::ranges::any_of(tuple->elements, needs_assigning)
               : pattern.as<Object>() && !pattern.as<Object>()->parts.empty();
}

Value adopt(const TypingRules& rules, const Value& value) {
  if (const auto* scalar = value.as<Scalar>())
    return Scalar{nullptr, rules.adopt(scalar->type), false, nullptr, scalar->enumeration};
  if (const std::optional<Value> parts = bundled_in(value))
    return with_parts(value, adopt(rules, *parts));
  if (value.as<MaybeNone>()) return MaybeNone{nullptr, {adopt(rules, unless_none(value))}};
  const auto* tuple = value.as<Tuple>();
  if (!tuple) return value;
  return make_tuple(tuple->elements.size(), tuple->named,
                    [&](size_t at) { return adopt(rules, tuple->elements[at]); });
}

void flatten(ir::Builder& builder, const Value* value, const Value& pattern, ir::Values& parts) {
  if (const auto* scalar = pattern.as<Scalar>()) {
    const Scalar given = value ? *value->as<Scalar>() : Scalar{builder.boolean(false), {}};
    for (ir::Value* part : parts_of(builder, given, scalar->type.dtype)) parts.push_back(part);
  } else if (const auto* tuple = pattern.as<Tuple>()) {
    for (size_t at = 0; at < tuple->elements.size(); ++at)
      flatten(builder, value ? &value->as<Tuple>()->elements[at] : nullptr, tuple->elements[at],
              parts);
  } else if (const std::optional<Value> bundled = bundled_in(pattern)) {
    const Value given = value ? parts_in(*value) : Value{};
    flatten(builder, value ? &given : nullptr, *bundled, parts);
  } else if (pattern.as<MaybeNone>()) {
    const bool is_none = !value || value->as<None>();
    const auto* given = is_none ? nullptr : value->as<MaybeNone>();
    parts.push_back(given ? given->is_present : builder.boolean(!is_none));
    flatten(builder, is_none ? nullptr : &unless_none(*value), unless_none(pattern), parts);
  } else if (pattern.as<Object>() && value) {
    parts.insert(parts.end(), value->as<Object>()->parts.begin(), value->as<Object>()->parts.end());
  } else if (const auto* array = pattern.as<Array>(); array && value) {
    for (ir::Value* part : value->as<Array>()->parts()) parts.push_back(part);
  } else if (array) {
    // An empty array. A 0-d one has no bounds to fail, so it needs an element to point at.
    parts.push_back(builder.address(std::make_shared<ir::Allocation>(
        ir::Allocation{ir::Allocation::Space::Stack, array->element().bytes()})));
    parts.insert(parts.end(), 2 * array->extents.size(), builder.int64(0));
  }
}

Value rebuild(const Value& pattern, std::span<ir::Value* const>& parts) {
  if (const auto* scalar = pattern.as<Scalar>())
    return Scalar{take(parts), scalar->type, false,
                  is_complex(scalar->type.dtype) ? take(parts) : nullptr, scalar->enumeration};
  if (const std::optional<Value> bundled = bundled_in(pattern))
    return with_parts(pattern, rebuild(*bundled, parts));
  if (pattern.as<MaybeNone>())
    return MaybeNone{take(parts), {rebuild(unless_none(pattern), parts)}};
  if (const auto* tuple = pattern.as<Tuple>())
    return make_tuple(tuple->elements.size(), tuple->named,
                      [&](size_t at) { return rebuild(tuple->elements[at], parts); });
  if (pattern.as<Object>()) {
    Object object = *pattern.as<Object>();
    for (ir::Value*& part : object.parts) part = take(parts);
    return object;
  }
  if (!pattern.as<Array>()) return pattern;
  Array array = pattern.as<Array>()->with_parts(parts);
  parts = parts.subspan(1 + 2 * array.extents.size());
  return array;
}

} // namespace ws::frontend
