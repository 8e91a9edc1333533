#include "cpu/watch/lower_steps.h"

#include "abi/cpu_entry.h"
#include "abi/steps.h"
#include "ir/rewriter.h"
#include "passes/lower_reports.h"

#include <algorithm>

namespace ws::cpu {
namespace {

using namespace ir;

class StepLowering final : public Rewriter {
public:
  StepLowering(const Function& source, Builder& builder) : Rewriter(source, builder) {
    int64_t most = 1;
    walk(source.root(), [&](const Op& op) {
      if (op.opcode == Opcode::Step) most = std::max(most, std::ssize(op.operands));
    });
    words_ =
        std::make_shared<Allocation>(Allocation{Allocation::Space::Stack, sizeof(uint64_t), most});
  }

private:
  void rewrite(const Op& op) override {
    if (!receiver_)
      receiver_ = b.function().add_parameter(b.function().root().body(), Type::pointer());
    if (op.opcode != Opcode::Step) return copy(op), void();
    Value* words = b.address(words_);
    for (size_t at = 0; at < op.operands.size(); ++at) {
      Value* part = lookup(op.operands[at]);
      b.store(b.offset(words, at * sizeof(uint64_t)),
              part->type.is_pointer ? part : passes::report_word(b, part));
    }
    b.append(Opcode::HostCall, {receiver_, b.constant(DType::Int32, op.imm()),
                                linear(Opcode::BlockIdx, Opcode::GridDim),
                                linear(Opcode::ThreadIdx, Opcode::BlockDim), words});
    Value* goes_on = b.load(DType::UInt32, b.offset(receiver_, offsetof(StepReceiver, goes_on)));
    // Nobody is shown this fault, so any kind without values will do.
    b.append(Opcode::Check, {b.ne(goes_on, 0), b.uint32(0)}, Attributes::of(FaultKind::Meeting));
  }

  Value* linear(Opcode position, Opcode extent) {
    Value* number = b.int64(0);
    for (const int axis : {2, 1, 0}) {
      const auto read = [&](Opcode opcode) {
        return b.convert(b.emit(opcode, DType::Int32, {}, {.imm = axis}), DType::Int64);
      };
      number = b.add(b.mul(number, read(extent)), read(position));
    }
    return number;
  }

  std::shared_ptr<const Allocation> words_;
  Value* receiver_ = nullptr;
};

} // namespace

FunctionPtr lower_steps(const Function& kernel) { return rewritten<StepLowering>(kernel); }

} // namespace ws::cpu
