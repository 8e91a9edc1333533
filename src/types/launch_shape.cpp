#include "types/launch_shape.h"

#include "support/text.h"

namespace ws {
namespace {

void check_extents(const char* what, const Dim3& extents, const Dim3& limits) {
  for (size_t axis = 0; axis < extents.size(); ++axis) {
    if (extents[axis] >= 1 && extents[axis] <= limits[axis]) continue;
    throw LaunchError(concat("the ", what, "'s ", "xyz"[axis], " extent is ", extents[axis],
                             "; it must be between 1 and ", limits[axis]));
  }
}

} // namespace

std::string position_text(const Dim3& position) {
  return tuple_text(position, [](int64_t coordinate) { return std::to_string(coordinate); });
}

void check_grid(const Dim3& grid) { check_extents("grid", grid, max_grid); }

void check_dynamic_shared(int64_t bytes) {
  if (bytes < 0 || bytes > max_dynamic_shared_bytes)
    throw LaunchError(concat("the launch asks for ", bytes,
                             " bytes of dynamic shared memory; it must be between 0 and ",
                             max_dynamic_shared_bytes));
}

void check_block(const Dim3& block) {
  check_extents("block", block, max_block);
  if (volume(block) > max_block_threads)
    throw LaunchError(concat("a block of ", block[0], " x ", block[1], " x ", block[2], " has ",
                             volume(block), " threads; the limit is ", max_block_threads));
}

} // namespace ws
