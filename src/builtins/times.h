// NumPy's datetime64 and timedelta64.
#pragma once

#include "builtins/context.h"

namespace ws::builtins {

bool is_time(const Value& value);

/// `type(number)` or `type(number, unit)`.
Value make_time(const Context& context, const Composite& type, const Arguments& arguments);

/// The int64 of a time in the unit of `type`, which must be of its kind and no coarser.
ir::Value* ticks_as(const Context& context, const Value& time, const Composite& type);

/// At least one operand of these is a time.
Value time_arithmetic(const Context& context, BinaryOperator op, const Value& left,
                      const Value& right);
/// `opcode` is Eq, Lt or Le. None holds for NaT.
Scalar relate_times(const Context& context, ir::Opcode opcode, const Value& left,
                    const Value& right);
/// `-duration`, or its `abs`.
Value negate_duration(const Context& context, const Value& duration, bool only_if_negative);

} // namespace ws::builtins
