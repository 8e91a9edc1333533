// On AMD, lanes that are at different lines cannot meet in a warp call. So each leaves its call in
// registers and yields, and the scheduler makes all the calls at a place where every lane is
// active:
//
//                                mailbox = (mask, x, source)
//   y = shfl(mask, x, source)    Yield
//                           =>   y = mailbox.fetched
//
// The scheduler lets a lane go on only when its mask's other lanes have posted too, or cannot come.

#include "gpu/mailbox.h"

#include "ir/rewriter.h"
#include "ir/warps.h"

namespace ws::gpu {
namespace {

using namespace ir;

class CallPoster final : public Rewriter {
public:
  CallPoster(const Function& source, Builder& builder, const Mailbox& mailbox)
      : Rewriter(source, builder), mailbox_(mailbox) {}

private:
  void rewrite(const Op& op) override {
    if (!is_warp_call(op)) return copy(op);
    const Values operands = lookup_all(op.operands);
    mailbox_.write(b, Mailbox::IsCalling, b.boolean(true));
    mailbox_.write(b, Mailbox::Mask, operands[0]);
    if (op.opcode != Opcode::SyncWarp)
      mailbox_.write(b, Mailbox::Offered, b.convert(b.reinterpret(operands[1]), DType::UInt64));
    if (op.opcode == Opcode::Shuffle) mailbox_.write(b, Mailbox::Source, operands[2]);
    b.append(Opcode::Yield);
    b.check(b.bit_not(mailbox_.read(b, Mailbox::IsStuck)), FaultKind::WarpMasks, {operands[0]});

    if (op.opcode == Opcode::Ballot) bind(op.result(), mailbox_.read(b, Mailbox::Votes));
    if (op.opcode != Opcode::Shuffle) return;
    Value* bits =
        b.convert(mailbox_.read(b, Mailbox::Fetched), b.reinterpret(operands[1])->type.dtype);
    bind(op.result(), b.emit(Opcode::Bitcast, op.result()->type, {bits}));
  }

  const Mailbox& mailbox_;
};

} // namespace

FunctionPtr post_warp_calls(const Function& kernel, const Mailbox& mailbox) {
  return rewritten<CallPoster>(kernel, mailbox);
}

} // namespace ws::gpu
