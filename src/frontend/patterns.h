// A pattern is a Value that stands for its type alone: its IR values are ignored. Patterns say what
// crosses a place where paths meet, or a call.
#pragma once

#include "builtins/context.h"

namespace ws::frontend {

using builtins::Context;
using builtins::Value;

bool same_type(const Value& a, const Value& b);

/// The pattern that holds both, or an Unusable that says why `subject` cannot.
Value unify(const TypingRules& rules, const Value& a, const Value& b, const std::string& subject);

/// `pattern`, or an Unusable if `value` holds a Python int that would wrap in it.
Value require_fit(const Value& pattern, const Value& value, const std::string& subject);

/// Whether zeros cannot stand in for a value of this pattern, on a path that assigns none.
bool needs_assigning(const Value& pattern);

/// The pattern of a value that enters a function with the given rules.
Value adopt(const TypingRules& rules, const Value& value);

/// Appends the IR values of `value`, converted to `pattern`. A null `value` gives zeros.
void flatten(ir::Builder& builder, const Value* value, const Value& pattern, ir::Values& parts);

/// The inverse of `flatten`: takes its IR values from the front of `parts`.
Value rebuild(const Value& pattern, std::span<ir::Value* const>& parts);

} // namespace ws::frontend
