#include "interpreters/kernel.h"

namespace interpreter {
namespace {

/// Enough for blocks to interleave, and few enough that one which waits for a late block hangs.
constexpr u64 resident_blocks = 4;

struct Resident {
  std::unique_ptr<Block> block;
  Dim3 position = {};
};

u64 advance(const Resident& resident) {
  try {
    return resident.block->advance();
  } catch (const Fault& fault) {
    const auto [x, y, z] = resident.position;
    throw fault.at(", in block (" + std::to_string(x) + ", " + std::to_string(y) + ", " +
                   std::to_string(z) + ")");
  }
}

} // namespace

void run_grid(const Kernel& kernel, const Launch& launch, u64 max_steps) {
  const u64 total = volume(launch.grid);
  u64 started = 0;
  const auto start_next = [&](Resident& resident) {
    resident.position = position_of(started++, launch.grid);
    resident.block->start(resident.position);
  };
  std::vector<Resident> residents;
  while (started < (launch.is_cooperative ? total : std::min(total, resident_blocks)))
    start_next(residents.emplace_back(Resident{kernel.new_block(launch)}));

  for (u64 steps = 0; !residents.empty();) {
    for (Resident& resident : residents) {
      steps += advance(resident);
      if (!resident.block->is_finished()) continue;
      steps = 0;
      if (started < total) start_next(resident);
    }
    std::erase_if(residents, [](const Resident& each) { return each.block->is_finished(); });
    if (steps > max_steps)
      throw Fault(Fault::Kind::Hang, "no block ended within " + std::to_string(max_steps) +
                                         " instructions, which MOCK_GPU_STEPS sets");
  }
}

} // namespace interpreter
