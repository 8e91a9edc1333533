#pragma once

namespace ws {

/// What the CPU's vectoriser has to know about the processor.
struct VectorUnit {
  int register_bytes = 32;
  /// The narrowest elements for which a masked store beats a loop over the active lanes. AMD's
  /// processors before AVX-512 have the instruction, but it is slower than that.
  int min_masked_store_bytes = 4;
  bool swaps_16_bytes = true; ///< It has a compare-and-swap that wide.
};

} // namespace ws
