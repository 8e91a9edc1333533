#pragma once

#include "analysis/uniformity.h"
#include "cpu/gangs/gang_layout.h"
#include "cpu/vectorize/tiles.h"
#include "ir/rewriter.h"
#include "types/vector_unit.h"

namespace ws::cpu {

/// The values of a gang while its code is being built. A source value is held as its shape allows:
/// a uniform one as a scalar, an affine one as the scalar of lane 0, a varying bool as the bits of
/// a uint32, and any other as a vector. Inactive lanes hold anything.
class Gang {
public:
  /// Gives one lane's value, for a uint32 lane.
  using PerLane = std::function<ir::Value*(ir::Value* lane)>;

  Gang(const ir::Function& source, ir::Rewriter& values, ir::Builder& builder,
       const GangLayout& layout, const analysis::Uniformity& uniformity, VectorUnit unit);

  Gang(const Gang&) = delete;
  Gang& operator=(const Gang&) = delete;

  ir::Builder& b;
  const GangLayout& layout;
  const int lanes;
  const VectorUnit unit;
  /// Whether the code that is being built should be short rather than fast.
  bool prefers_short_code = false;
  /// The active lanes, as bits. Code runs only while there is at least one.
  ir::Value* mask = nullptr;
  Tiles tiles{*this};

  analysis::Shape shape(const ir::Value* value) const { return uniformity_.shape(value); }
  /// Whether a source op has a result that something uses.
  bool is_used(const ir::Op& op) const { return !op.results.empty() && uses_[op.result()->id] > 0; }
  ir::Value* full_mask() const { return b.uint32(layout.full_mask()); }
  ir::Value* is_full() const { return b.eq(mask, full_mask()); }
  ir::Value* lowest_lane(ir::Value* bits) const;

  /// A source value: as it is held, as a vector, as bits, or as a value of `shape` would be held.
  ir::Value* held(const ir::Value* value) const { return values_.lookup(value); }
  ir::Value* vector(const ir::Value* value) const;
  /// The low bits of an integer, as a vector of a type that is no wider than its own.
  ir::Value* vector_as(const ir::Value* value, DType dtype, int depth = 4) const;
  ir::Value* bits(const ir::Value* value) const;
  ir::Value* held_as(const ir::Value* value, analysis::Shape shape) const;
  ir::Type held_type(ir::Type type, analysis::Shape shape) const;
  /// How a varying value that is now `vector` is held.
  ir::Value* hold(ir::Value* vector) const;
  ir::Value* unpack(ir::Value* bits, int count) const;
  /// Two held varying values of source type `type`: the first where `bits` are set.
  ir::Value* blend(ir::Type type, ir::Value* bits, ir::Value* chosen, ir::Value* other) const;
  /// The vector of `vector[pattern(k)]` for k below `count`. Indices past its end go on in `next`.
  ir::Value* permute(ir::Value* vector, int count, const std::function<int(int)>& pattern,
                     ir::Value* next = nullptr) const;

  /// Vectors of one type, laid end to end. Their number is a power of two.
  ir::Value* join(ir::Values parts) const;
  /// Combines the halves of a vector until one register holds it.
  ir::Value* in_one_register(ir::Opcode opcode, ir::Value* vector) const;
  /// How many lanes of this type the processor can permute freely.
  int lanes_per_register(ir::Type element) const;

  /// Call this before `for_each_lane`, and its result inside.
  PerLane per_lane(const ir::Value* value) const;
  /// The same, for a vector that is not a source value.
  PerLane spill(ir::Value* vector) const;
  /// Runs `body` for each active lane, lowest first. If it gives values, of type `result`, returns
  /// them as a vector. `bits` may give other lanes, at least one; the loop is fastest for all.
  ir::Value* for_each_lane(std::optional<ir::Type> result, const PerLane& body,
                           ir::Value* bits = nullptr) const;

private:
  PerLane stepped(const ir::Value* value) const;
  PerLane recomputed(const ir::Op& op) const;
  bool is_cheaper_to_recompute(const ir::Value* value, int& budget) const;
  ir::Value* take_buffer() const;
  ir::Value* buffer_element(ir::Value* buffer, ir::Type element, ir::Value* lane) const;

  ir::Rewriter& values_;
  const analysis::Uniformity& uniformity_;
  std::vector<int> uses_;
  /// Room for one vector each. They are free again when a loop over lanes ends.
  mutable std::vector<std::shared_ptr<const ir::Allocation>> buffers_;
  mutable size_t buffers_taken_ = 0;
};

// Each gives the op's result as it is held, or null if it has none.
ir::Value* vectorize_access(const Gang& gang, const ir::Op& op);
ir::Value* vectorize_arithmetic(const Gang& gang, const ir::Op& op);
ir::Value* vectorize_warp_op(const Gang& gang, const ir::Op& op);

/// The value of an AllInGang.
ir::Value* holds_in_all_lanes(const Gang& gang, const ir::Value* condition);
/// An op on varying integers, done in the narrowest lanes that give the same result. Null if there
/// is nothing to gain.
ir::Value* in_narrow_lanes(const Gang& gang, const ir::Op& op);
/// The narrowest integer type, of `least_bits` to 32 bits, that holds the range.
std::optional<DType> narrowest_dtype(ir::Range range, int least_bits);
/// Whether the low bits of its result follow from the low bits of its operands.
bool works_on_low_bits(const ir::Op& op);

/// Gives a vector, if the result is used. Unless it `is_usual`, short code comes before speed.
ir::Value* access_lane_by_lane(const Gang& gang, const ir::Op& op, bool is_usual);
/// Runs `fast` if the test holds at run time, and otherwise goes lane by lane.
ir::Value* access_if_safe(const Gang& gang, const ir::Op& op, ir::Value* is_safe,
                          const std::function<ir::Value*()>& fast, bool often_fails = false);
/// For an access whose lanes are neighbours in another order. None if it is not one of those.
std::optional<ir::Value*> access_permuted(const Gang& gang, const ir::Op& op);
/// Stores the lanes of `vector` whose `bits` are set, at `address`, which `op` points into.
void store_some_lanes(const Gang& gang, const ir::Op& op, ir::Value* address, ir::Value* vector,
                      ir::Value* bits);
/// One thread's access, with the opcode and attributes of `like`.
ir::Value* emit_access(ir::Builder& b, const ir::Op& like, const ir::Access& access);
void vectorize_prefetch(const Gang& gang, const ir::Op& op);

} // namespace ws::cpu
