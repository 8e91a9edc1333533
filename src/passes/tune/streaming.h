// Advice to the memory system, for arrays that are too large for the cache.
#pragma once

#include "passes/gang_layout.h"

#include <functional>

namespace ws::passes {

/// Marks the stores whose elements the kernel neither reads nor writes again as StoreKind::Final.
void mark_final_stores(ir::Function& kernel);

/// Whether a final store should go past the cache, which saves reading each line first.
ir::Value* is_beyond_cache(ir::Builder& b, const ir::Access& access, int64_t element_bytes);
/// Whether a gang's vector at `address` can, without leaving lines half written for long.
ir::Value* can_bypass_cache(ir::Builder& b, const GangLayout& layout, ir::Value* address);

/// Gives a source value as it is now.
using Lookup = std::function<ir::Value*(const ir::Value*)>;

/// Fetches what `access` will touch once the values for which `later` is not null have changed to
/// that. It does nothing unless the indices follow from those by plain arithmetic.
void prefetch_later(ir::Builder& b, const ir::Op& access, const Lookup& now, const Lookup& later);

/// A block of several rows reads more short runs than the hardware can foresee. So each access
/// fetches what a block a little further on will need.
ir::FunctionPtr prefetch_for_later_blocks(const ir::Function& kernel, const GangLayout& layout);

} // namespace ws::passes
