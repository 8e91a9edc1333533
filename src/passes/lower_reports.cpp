// Turns printing and faults into stores to a buffer that the host reads after the launch:
//
//                     at = atomic.add(claimed_words, 2)
//   print(x)    =>    if it fits: buffer[at], buffer[at + 1] = this line's number, x
//
//   Fault       =>    if atomic.exch(has_fault, 1) == 0: record it
//                     return
//
// Each thread claims its words atomically, so lines never mix, and only one fault is recorded. The
// CPU's faults arise later than this, and the scheduler records them.

#include "passes/lower_reports.h"

#include "abi/reports.h"
#include "analysis/polling.h"
#include "ir/rewriter.h"
#include "ir/warps.h"

#include <cstddef>

namespace ws::passes {
namespace {

using namespace ir;

constexpr int64_t word_bytes = 8;

class ReportLowering final : public Rewriter {
public:
  ReportLowering(const Function& source, Builder& builder, Reports& reports)
      : Rewriter(source, builder), reports_(reports), uses_(count_uses(source)),
        may_fault_(contains(source.root(), Opcode::Fault)) {}

private:
  void rewrite(const Op& op) override {
    if (may_fault_ && op.opcode == Opcode::Repeat &&
        analysis::is_polling_loop(*op.enclosing(), uses_))
      return_after_any_fault();
    if (op.opcode == Opcode::Print) print(op, lookup_all(op.operands));
    else if (op.opcode == Opcode::Fault) fault(op, lookup_all(op.operands));
    else copy(op);
  }

  Value* field(size_t offset) {
    if (!header_) header_ = b.function().add_parameter(b.function().root().body(), Type::pointer());
    return b.offset(header_, offset);
  }

  Value* count_up(size_t offset, size_t amount) {
    return b.atomic(AtomicKind::Add,
                    b.access(field(offset), {}, b.constant(DType::UInt64, amount)));
  }

  /// The thread that this one waits for may be the one that failed.
  void return_after_any_fault() {
    Value* has_fault = b.atomic(
        AtomicKind::Add, b.access(field(offsetof(ReportHeader, has_fault)), {}, b.uint32(0)));
    b.exit_if(b.ne(has_fault, 0), b.function().root());
  }

  void store_words(Value* first, const Values& values) {
    for (size_t at = 0; at < values.size(); ++at)
      b.store(b.offset(first, word_bytes * at), report_word(b, values[at]));
  }

  void print(const Op& op, Values words) {
    words.insert(words.begin(), b.int64(add_site(reports_.prints, op, words)));
    Value* first = count_up(offsetof(ReportHeader, claimed_words), words.size());
    const auto write = [&] {
      store_words(b.offset(field(sizeof(ReportHeader)), b.mul(first, word_bytes)), words);
      return Values{};
    };
    const auto lose = [&] {
      count_up(offsetof(ReportHeader, lost_words), words.size());
      count_up(offsetof(ReportHeader, lost_lines), 1);
      return Values{};
    };
    b.branch(b.le(b.add(first, words.size()), max_printed_words), write, lose);
  }

  void fault(const Op& op, const Values& operands) {
    const Values values(operands.begin() + 1, operands.end());
    const int64_t site = add_site(reports_.faults, op, values);
    Value* was_set = b.atomic(AtomicKind::Exchange,
                              b.access(field(offsetof(ReportHeader, has_fault)), {}, b.uint32(1)));
    b.when(b.eq(was_set, 0), [&] {
      const size_t record = offsetof(ReportHeader, fault);
      store_words(field(record + offsetof(FaultRecord, site)), {b.int64(site)});
      store_words(field(record + offsetof(FaultRecord, position)), {linear_thread(b)});
      store_words(field(record + offsetof(FaultRecord, values)), values);
      Values block;
      for (const int axis : {0, 1, 2})
        block.push_back(b.emit(Opcode::BlockIdx, DType::Int32, {}, {.imm = axis}));
      store_words(field(offsetof(ReportHeader, block)), block);
    });
    b.exit(b.function().root());
  }

  Reports& reports_;
  std::vector<int> uses_;
  bool may_fault_;
  Value* header_ = nullptr;
};

} // namespace

int64_t add_site(std::vector<ReportSite>& sites, const Op& op, std::span<Value* const> values) {
  ReportSite site{op.imm<FaultKind>(), quote(op.location), op.attributes.message};
  for (const Value* value : values) site.value_types.push_back(value->type.dtype);
  sites.push_back(std::move(site));
  return std::ssize(sites) - 1;
}

Value* report_word(Builder& b, Value* value) {
  return b.convert(b.reinterpret(value), DType::Int64);
}

FunctionPtr lower_reports(const Function& kernel, Reports& reports) {
  return rewritten<ReportLowering>(kernel, reports);
}

} // namespace ws::passes
