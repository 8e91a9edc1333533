#pragma once

#include "ir/builder.h"

namespace ws::gpu {

/// The registers in which a waiting lane leaves its warp call, and later finds the answer.
class Mailbox {
public:
  enum Field : uint8_t {
    IsCalling, ///< bool. A lane at a Yield that is not calling is polling.
    Mask,      ///< uint32
    Offered,   ///< uint64: a shuffle's value, or a vote
    Source,    ///< int32: the lane that a shuffle reads
    Fetched,   ///< uint64: what that lane offered
    Votes,     ///< uint32: the lanes of the mask that offered anything but 0
    IsStuck,   ///< bool: the call can never be made
  };

  ir::Value* read(ir::Builder& b, Field field) const {
    return b.load(dtypes.at(field), b.address(fields_.at(field)));
  }
  void write(ir::Builder& b, Field field, ir::Value* value) const {
    b.store(b.address(fields_.at(field)), value);
  }
  void clear(ir::Builder& b) const {
    for (size_t at = 0; at < dtypes.size(); ++at)
      write(b, static_cast<Field>(at), b.constant(dtypes.at(at), 0));
  }

private:
  static constexpr std::array dtypes{DType::Bool,   DType::UInt32, DType::UInt64, DType::Int32,
                                     DType::UInt64, DType::UInt32, DType::Bool};

  std::vector<std::shared_ptr<const ir::Allocation>> fields_ = [] {
    std::vector<std::shared_ptr<const ir::Allocation>> all;
    for (const DType dtype : dtypes)
      all.push_back(std::make_shared<ir::Allocation>(
          ir::Allocation{ir::Allocation::Space::Stack, size_of(dtype)}));
    return all;
  }();
};

/// Turns each warp call into a Yield, before which the lane posts the call and after which it
/// reads the answer. `schedule_wavefronts` then makes the calls, at a place where all lanes are.
/// Shuffles must name their source lanes, and matches must be gone.
ir::FunctionPtr post_warp_calls(const ir::Function& kernel, const Mailbox& mailbox);

} // namespace ws::gpu
