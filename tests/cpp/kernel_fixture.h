#pragma once

#include "cpu/gangs/gang_layout.h"
#include "ir/builder.h"
#include "ir/verifier.h"

#include <gtest/gtest.h>

namespace ws::ir {

/// A kernel `(data, size)` over an int64 array, for a test to fill in.
class KernelTest : public testing::Test {
protected:
  Value* position(Opcode opcode, int axis = 0) {
    return b.convert(b.emit(opcode, DType::Int32, {}, {.imm = axis}), DType::Int64);
  }
  Access element(Value* index, Value* value = nullptr) {
    return b.access(data, {{index, size, b.int64(8)}}, value);
  }
  Value* load(Value* index) { return b.load(DType::Int64, element(index)); }
  void store(Value* index, Value* value) { b.store(element(index, value)); }
  void barrier() { b.append(Opcode::Barrier); }

  const Function& finish() {
    b.exit(kernel.root());
    verify(kernel, stage);
    return kernel;
  }

  static int count(const Function& function, Opcode opcode) {
    int found = 0;
    walk(function.root(), [&](const Op& op) { found += op.opcode == opcode ? 1 : 0; });
    return found;
  }

  Stage stage = Stage::Thread;
  Function kernel{"kernel"};
  Builder b{kernel};
  Value* data = kernel.add_parameter(kernel.root().body(), Type::pointer());
  Value* size = b.assume(kernel.add_parameter(kernel.root().body(), DType::Int64), 0, 1 << 30);
};

} // namespace ws::ir
