// A Libdevice op carries both a call of NVIDIA's function and a portable way to the same result.
// This keeps the one for the target:
//
//   y = Libdevice "erff" x, portable   =>   y = Libdevice "erff" x     on NVIDIA
//                                           y = portable               elsewhere
//
// Neither has any effect, so the other is simply dead code.

#include "passes/resolve_libdevice.h"

#include "ir/errors.h"
#include "ir/rewriter.h"
#include "support/text.h"

namespace ws::passes {
namespace {

using namespace ir;

class LibdeviceResolver final : public Rewriter {
public:
  LibdeviceResolver(const Function& source, Builder& builder, const std::string& architecture)
      : Rewriter(source, builder), architecture_(architecture) {}

private:
  void rewrite(const Op& op) override {
    if (op.opcode != Opcode::Libdevice) return copy(op);
    if (architecture_.starts_with("sm_"))
      return copy_with(op, lookup_all({op.operands.begin(), op.operands.begin() + op.imm()}));
    if (std::ssize(op.operands) == op.imm())
      throw CompileError(op.location,
                         concat("libdevice.", op.attributes.symbol,
                                " exists only on NVIDIA, not on ", architecture_),
                         "Other targets have every function but jn, yn, and arithmetic that does "
                         "not round to nearest.");
    bind(op.result(), lookup(op.operands.back()));
  }

  const std::string& architecture_;
};

} // namespace

FunctionPtr resolve_libdevice(const Function& kernel, const std::string& architecture) {
  return rewritten<LibdeviceResolver>(kernel, architecture);
}

} // namespace ws::passes
