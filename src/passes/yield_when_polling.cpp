// Lets other threads run while one waits for them. On the CPU, and within an AMD wavefront, a
// thread that spins would keep the holder of its lock from ever running:
//
//   while atomic.cas(lock, 0, 1) != 0:   =>   while atomic.cas(lock, 0, 1) != 0:
//       pass                                      Yield
//
// A Yield waits for nothing, and only changes the order in which threads run, which no kernel may
// rely on.

#include "passes/yield_when_polling.h"

#include "analysis/polling.h"
#include "ir/rewriter.h"

namespace ws::passes {
namespace {

using namespace ir;

class PollingYielder final : public Rewriter {
public:
  PollingYielder(const Function& source, Builder& builder)
      : Rewriter(source, builder), uses_(count_uses(source)) {}

private:
  void rewrite(const Op& op) override {
    if (op.opcode == Opcode::Repeat && analysis::is_polling_loop(*op.enclosing(), uses_))
      b.append(Opcode::Yield);
    copy(op);
  }

  std::vector<int> uses_;
};

} // namespace

FunctionPtr yield_when_polling(const Function& kernel) { return rewritten<PollingYielder>(kernel); }

} // namespace ws::passes
