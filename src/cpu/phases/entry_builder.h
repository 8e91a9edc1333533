#pragma once

#include "cpu/phases/schedule.h"
#include "cpu/phases/scratch.h"
#include "ir/rewriter.h"

namespace ws::cpu {

/// The parts of a CpuEntry that do not depend on the order in which its threads run.
class EntryBuilder {
public:
  /// `kernel` gives the types of the arguments.
  EntryBuilder(const ir::Function& kernel, const GangLayout& layout, ScheduledKernel& result);

  ir::Builder b;
  const GangLayout& layout;
  Scratch scratch;

  // The entry's parameters.
  std::array<ir::Value*, 3> grid{};
  ir::Value* first_x = nullptr;
  ir::Value* end_x = nullptr;
  std::array<ir::Value*, 3> block_size{};
  ir::Values arguments; ///< The kernel's.

  /// The BlockIdx of a turn, as ThreadOrder::block_at finds it on the host.
  std::array<ir::Value*, 3> block_at(ir::Value* turn_x);
  /// Where `bytes` of scratch lie, in a table of them that starts at `offset`.
  ir::Value* element(int64_t offset, ir::Value* index, int64_t bytes);
  void clear(int64_t offset, int64_t bytes);
  /// Places the shared arrays that `function` names, and clears those that need it.
  void provide_arrays(const ir::Function& function);
  /// Fills in the FaultRecord. `operands` are those of the Fault.
  void record_fault(const ir::Op& fault, const ir::Values& operands, ir::Value* position,
                    ir::Value* turn_x);
  void return_faulted();
  void finish();

  /// Emits a function's code in the entry, for one block.
  class Inliner : public ir::Rewriter {
  public:
    Inliner(EntryBuilder& entry, const ir::Function& function,
            const std::array<ir::Value*, 3>& block)
        : Rewriter(function, entry.b), entry_(entry), block_(block) {}

  protected:
    void rewrite(const ir::Op& op) override;

  private:
    void update_in_place(const ir::Op& atomic);

    EntryBuilder& entry_;
    std::array<ir::Value*, 3> block_;
  };

private:
  ir::Value* address_of(const ir::Allocation& shared);

  ScheduledKernel& result_;
  ir::Value* scratch_memory_ = nullptr;
  ir::Value* fault_record_ = nullptr;
  ir::Value* y_ = nullptr;
  ir::Value* z_ = nullptr;
  ir::Value* dynamic_shared_bytes_ = nullptr;
  std::map<const ir::Allocation*, int64_t> arrays_;
};

} // namespace ws::cpu
