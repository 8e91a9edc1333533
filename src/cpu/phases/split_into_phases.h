#pragma once

#include "ir/ir.h"

namespace ws::cpu {

/// What a thread runs from one place where it may wait up to the next. It has the kernel's
/// parameters, and no Barrier or Yield: a thread that has to wait Saves its values, Parks for a
/// later phase, and returns. That phase begins by Restoring them.
struct Phase {
  ir::FunctionPtr function;
  bool follows_yield = false; ///< Or else a barrier, which ends only once no thread can run.
  bool follows_join = false;  ///< That is a Yield which ends before any other.
  /// Either may be null. They have the same parameters, and are run once for the block.
  ir::FunctionPtr interior_test = {}; ///< Gives the value of IsInterior.
  ir::FunctionPtr busy_gangs = {};    ///< Gives how many of the first gangs need to run, as int32.
};

/// The first phase is the start of the kernel.
using Phases = std::vector<Phase>;

Phases split_into_phases(const ir::Function& kernel);

} // namespace ws::cpu
