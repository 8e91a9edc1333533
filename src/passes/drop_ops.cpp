// Takes out an op that has turned out not to be needed:
//
//   ClaimStorage(slots)
//   slots[warp] = total        =>   slots[warp] = total
//
// Whoever calls it has the reason: only the checker needs ClaimStorage, and a polling loop needs no
// Yield on AMD once its lanes are proved to go round together.

#include "passes/drop_ops.h"

#include "ir/rewriter.h"

namespace ws::passes {
namespace {

using namespace ir;

class Dropper final : public Rewriter {
public:
  Dropper(const Function& source, Builder& builder, Opcode opcode)
      : Rewriter(source, builder), opcode_(opcode) {}

private:
  void rewrite(const Op& op) override {
    if (op.opcode != opcode_) copy(op);
  }

  Opcode opcode_;
};

} // namespace

FunctionPtr drop_ops(const Function& function, Opcode opcode) {
  return rewritten<Dropper>(function, opcode);
}

} // namespace ws::passes
