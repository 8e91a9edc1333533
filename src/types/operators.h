#pragma once

#include "types/dtype.h"

#include <array>
#include <cstdint>
#include <string_view>

namespace ws {

enum class UnaryOperator : uint8_t { Negate, Plus, Invert };

enum class BinaryOperator : uint8_t {
  Add,
  Subtract,
  Multiply,
  Divide,
  FloorDivide,
  Modulo,
  Power,
  ShiftLeft,
  ShiftRight,
  And,
  Or,
  Xor,
};

enum class Comparison : uint8_t {
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  Is,
  IsNot,
  In,
  NotIn,
};

constexpr std::string_view symbol_of(UnaryOperator op) {
  return std::array{"-", "+", "~"}[static_cast<size_t>(op)];
}
constexpr std::string_view symbol_of(BinaryOperator op) {
  constexpr std::array symbols{"+", "-", "*", "/", "//", "%", "**", "<<", ">>", "&", "|", "^"};
  return symbols[static_cast<size_t>(op)];
}
constexpr std::string_view symbol_of(Comparison op) {
  constexpr std::array symbols{"==", "!=", "<", "<=", ">", ">=", "is", "is not", "in", "not in"};
  return symbols[static_cast<size_t>(op)];
}

constexpr bool is_shift(BinaryOperator op) {
  return op == BinaryOperator::ShiftLeft || op == BinaryOperator::ShiftRight;
}
constexpr bool is_bitwise(BinaryOperator op) {
  return op == BinaryOperator::And || op == BinaryOperator::Or || op == BinaryOperator::Xor;
}
constexpr bool is_flooring(BinaryOperator op) {
  return op == BinaryOperator::FloorDivide || op == BinaryOperator::Modulo;
}

/// Whether Python has the operator for numbers of this kind.
constexpr bool is_defined_for(BinaryOperator op, DType dtype) {
  if (is_bitwise(op) || is_shift(op)) return !is_inexact(dtype);
  return !is_flooring(op) || !is_complex(dtype);
}

} // namespace ws
