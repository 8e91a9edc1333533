// Proofs that threads wait together, each of which lets a back end drop some bookkeeping.
#pragma once

#include "analysis/uniformity.h"

namespace ws::analysis {

using OpKind = bool (*)(const ir::Op&);

/// Whether, while some lanes are at `op`, the gang's other lanes can reach a `rival` without them.
bool others_can_reach(const ir::Op& op, OpKind rival, const Uniformity& uniformity);

/// Whether every thread that starts the function comes to `op`, and as often as the others.
bool is_reached_by_all(const ir::Op& op, const Uniformity& uniformity);

/// Whether all lanes that take part in a warp call are sure to be active when it runs.
bool warp_calls_converge(const ir::Function& kernel, int lanes);

/// The kernel's outermost ops, up to the first in which a thread may wait for one that is further
/// on. One more barrier before any of them cannot hold a thread up for good.
std::span<ir::Op* const> ops_reached_together(const ir::Function& kernel);

} // namespace ws::analysis
