// Lays the grids of a batch end to end, and lets each block see only its own:
//
//                          width = gridDim.x // batch
//   a[blockIdx.x]    =>    a[blockIdx.x // width, blockIdx.x % width]
//
// That is legal unless blocks wait for one another.

#include "passes/batch_launches.h"

#include "ir/rewriter.h"
#include "types/launch_shape.h"

namespace ws::passes {
namespace {

using namespace ir;

class Batcher final : public Rewriter {
public:
  using Rewriter::Rewriter;

  void run(const std::vector<BatchedArray>& arrays) {
    Function& result = b.function();
    const auto word = [&] { return result.add_parameter(b.region(), DType::Int64); };
    b.location = source.root().body().ops.front()->location;
    auto original = source.parameters().begin();
    for (const auto& [rank, is_batched] : arrays) {
      const Value* pointer = *original++;
      Value* first = result.add_parameter(b.region(), Type::pointer());
      if (is_batched) find_position(word());
      for (size_t axis = 0; axis < rank; ++axis) bind(*original++, word());
      bind(pointer, is_batched ? b.offset(first, b.mul(element_, word())) : first);
      for (size_t axis = 0; axis < rank; ++axis) bind(*original++, word());
    }
    replacement(source.root()) = &result.root();
    rewrite_ops(source.root().body());
  }

private:
  void find_position(Value* batch) {
    if (element_) return;
    const auto along_x = [&](Opcode opcode) { return b.emit(opcode, DType::Int32); };
    width_ = b.assume(b.floor_div(along_x(Opcode::GridDim), b.convert(batch, DType::Int32)), 1,
                      max_grid[0]);
    element_ = b.convert(b.floor_div(along_x(Opcode::BlockIdx), width_), DType::Int64);
    block_ = b.assume(b.floor_mod(along_x(Opcode::BlockIdx), width_), 0, max_grid[0] - 1);
  }

  void rewrite(const Op& op) override {
    if (op.opcode == Opcode::BlockIdx && op.imm() == 0) bind(op.result(), block_);
    else if (op.opcode == Opcode::GridDim && op.imm() == 0) bind(op.result(), width_);
    else copy(op);
  }

  Value* width_ = nullptr;
  Value* element_ = nullptr;
  Value* block_ = nullptr;
};

} // namespace

FunctionPtr batch_launches(const Function& kernel, const std::vector<BatchedArray>& arrays) {
  auto result = std::make_unique<Function>(kernel.name());
  Builder builder(*result);
  Batcher(kernel, builder).run(arrays);
  return result;
}

} // namespace ws::passes
