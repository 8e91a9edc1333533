// Rough guesses at running time, in scalar instructions for 32 threads.
#pragma once

#include "analysis/uniformity.h"
#include "cpu/gangs/gang_layout.h"

#include <set>

namespace ws::cpu {

/// Whether it is the arm of an If that a hint calls unlikely.
bool is_rare(const ir::Region& region);

/// How often an op is guessed to run, for each run of its function.
double frequency(const ir::Op& op);
/// As if every value were a vector, and every access contiguous.
double vector_cost(const ir::Function& function);

/// Of a whole block: vectorised in this layout, or one thread at a time but for the rounds of
/// `vector_loops`.
double cost_in(const ir::Function& kernel, const GangLayout& layout);
double scalar_cost(const ir::Function& kernel, const Dim3& block,
                   const std::set<const ir::Op*>& vector_loops);

/// Whether the code for a gang would have so many accesses that go lane by lane that it would take
/// seconds to compile if each were written out.
bool has_many_scattered_accesses(const ir::Function& function,
                                 const analysis::Uniformity& uniformity);

} // namespace ws::cpu
