#pragma once

#include "ir/builder.h"

namespace ws::ir {

/// What an atomic access stores, given the element that it found.
inline Value* updated_element(Builder& b, AtomicKind kind, Value* old, const Access& access) {
  Value* value = access.value;
  const auto replace_if = [&](Value* condition) { return b.select(condition, value, old); };
  switch (kind) {
  case AtomicKind::Add: return b.add(old, value);
  case AtomicKind::And: return b.bit_and(old, value);
  case AtomicKind::Or: return b.bit_or(old, value);
  case AtomicKind::Xor: return b.bit_xor(old, value);
  case AtomicKind::Exchange: return value;
  case AtomicKind::CompareAndSwap: return replace_if(b.eq(old, access.expected));
  case AtomicKind::Increment: return b.select(b.le(value, old), 0, b.add(old, 1));
  case AtomicKind::Decrement:
    return b.select(b.bit_or(b.eq(old, 0), b.lt(value, old)), value, b.sub(old, 1));
  case AtomicKind::Max: return replace_if(b.lt(old, value));
  case AtomicKind::Min: return replace_if(b.lt(value, old));
  default: {
    Value* replaces_nan = b.bit_and(b.ne(old, old), b.eq(value, value));
    return replace_if(
        b.bit_or(replaces_nan, kind == AtomicKind::NanMax ? b.lt(old, value) : b.lt(value, old)));
  }
  }
}

/// Replaces a float element with `update` of it, in a loop of compare-and-swaps on its bits, since
/// a NaN equals nothing. Returns the element that it replaced.
inline Value* update_by_swapping(Builder& b, const Access& access,
                                 const std::function<Value*(Value*)>& update) {
  const DType dtype = access.value->type.dtype;
  const auto attempt = [&](Op& loop, const Values& guess) {
    Value* old = b.bitcast(guess[0], dtype);
    Access swap = access;
    swap.expected = guess[0];
    swap.value = b.reinterpret(update(old));
    Value* found = b.atomic(AtomicKind::CompareAndSwap, swap);
    b.exit_if(b.eq(found, guess[0]), loop, {old});
    return Values{found};
  };
  Access first_guess = access;
  first_guess.value = nullptr;
  return b.loop({b.reinterpret(b.load(dtype, first_guess))}, attempt)[0];
}

} // namespace ws::ir
