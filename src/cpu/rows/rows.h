#pragma once

#include "analysis/kernel_facts.h"
#include "cpu/gangs/gang_layout.h"

namespace ws::cpu {

/// What it takes to run a kernel row by row. Each function has RowParameters.
struct Rows {
  ir::FunctionPtr planner;
  ir::FunctionPtr whole_gang;
  /// For the threads at the end of a stretch. If it is null, they run as gangs of their blocks.
  ir::FunctionPtr partial_gang;
  int lanes;
  int partial_lanes;
  /// If a stretch can fault, its gangs must be those of the blocks, so that the same thread is
  /// blamed.
  bool may_fault;
  /// Whether a thread that runs twice has the same effect as if it ran once.
  bool can_repeat_threads;
  /// Whether the same threads of each line walk along the same rows of memory.
  bool lines_share_rows;
  /// About how many threads of one line run before the next line of the same blocks.
  int64_t segment;
};

std::optional<Rows> plan_rows(const ir::Function& kernel, const analysis::KernelFacts& facts,
                              const GangLayout& layout, int max_lanes, int register_bytes);

} // namespace ws::cpu
