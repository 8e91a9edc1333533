#pragma once

#include "analysis/kernel_facts.h"
#include "cpu/gangs/gang_layout.h"

namespace ws::cpu {

/// Marks the stores whose elements the kernel neither reads nor writes again as StoreKind::Final.
/// Null if there are none.
ir::FunctionPtr mark_final_stores(const ir::Function& kernel, const analysis::KernelFacts& facts);

/// Whether a final store should go past the cache, which saves reading each line first.
ir::Value* is_beyond_cache(ir::Builder& b, const ir::Access& access, int64_t element_bytes);
/// Whether a gang's vector at `address` can, without leaving lines half written for long.
ir::Value* can_bypass_cache(ir::Builder& b, const GangLayout& layout, ir::Value* address);

} // namespace ws::cpu
