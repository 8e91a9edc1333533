// An access to every third element goes lane by lane, but neighbouring ones together fill vectors:
//
//   out[i, 0] = r
//   out[i, 1] = g          =>     store r, g and b, interleaved, at out[first_i]
//   out[i, 2] = b
//
//   a[i, 4] + ... + a[i, 7]    =>     load a[i, 4:8] for each lane, and transpose
//
// It needs accesses that differ only by a constant. Either they are 2 to 4 stores that leave no
// gaps, or they cover 16 bytes of each lane's row. Stores are put off, so all that lies between has
// to be pure, or a load that cannot fault and reads nothing that they write. Loads are made early,
// so they have to be proved in bounds, with no branch between and no store that may change them.

#include "cpu/vectorize/access_groups.h"

#include "analysis/loops.h"
#include "cpu/vectorize/runs.h"
#include "cpu/vectorize/transposes.h"

#include <algorithm>
#include <set>
#include <utility>

namespace ws::cpu {
namespace {

using namespace ir;

constexpr size_t max_stores = 4;

/// An access's address, as the values that it is made from and a constant number of bytes.
struct Place {
  std::vector<const Value*> terms;
  Int128 bytes = 0;

  explicit Place(const Op& op) {
    const Access access = Access::of(op);
    terms.push_back(without_constant(access.pointer, Opcode::Offset, 1));
    for (const Axis& axis : access.axes) {
      // A negative index counts from the end.
      const bool is_plain = axis.index->range.low >= 0 || op.attributes.proof != BoundsProof::None;
      const Value* index = analysis::without_assumptions(axis.index);
      if (is_plain && axis.stride->is_constant())
        index = without_constant(index, Opcode::Add, axis.stride->integer());
      terms.insert(terms.end(), {index, axis.stride});
    }
  }

private:
  const Value* without_constant(const Value* value, Opcode sum, Int128 scale) {
    if (value->is_constant()) return bytes += value->integer() * scale, nullptr;
    const Op* op = defined_by(value, sum);
    if (!op || !op->operands[1]->is_constant()) return value;
    bytes += op->operands[1]->integer() * scale;
    return analysis::without_assumptions(op->operands[0]);
  }
};

/// Whether the two are to different elements of one small item.
bool are_neighbours(const Op& one, const Op& other) {
  const Place here(one);
  const Place there(other);
  const Int128 distance = std::max(here.bytes - there.bytes, there.bytes - here.bytes);
  const int64_t bytes = element_of(one).bytes();
  return element_of(one) == element_of(other) && here.terms == there.terms && distance != 0 &&
         distance % bytes == 0 && distance < Int128{max_stores} * bytes;
}

bool is_proved(const Op& access) {
  return access.attributes.proof != BoundsProof::None ||
         std::ranges::all_of(Access::of(access).axes, &Axis::is_surely_in_bounds);
}

/// `parts[0][0], parts[1][0], ... parts[0][1], ...`, from `first` on, for as many lanes as one
/// part.
Value* interleaved(const Gang& gang, const Values& parts, int first) {
  const int count = parts[0]->type.lanes;
  const auto ways = static_cast<int>(parts.size());
  Value* mixed = gang.b.constant(parts[0]->type, 0);
  for (int part = 0; part < ways; ++part) {
    const auto pattern = [&](int lane) {
      return (first + lane) % ways == part ? count + (first + lane) / ways : lane;
    };
    mixed = gang.permute(mixed, count, pattern, parts[part]);
  }
  return mixed;
}

/// The same lanes of each vector, as many as fit a register.
Values registers_at(const Gang& gang, const Values& vectors, int first_lane) {
  const int count = gang.lanes_per_register(vectors[0]->type.scalar());
  Values parts;
  for (Value* vector : vectors)
    parts.push_back(gang.permute(vector, count, [&](int at) { return first_lane + at; }));
  return parts;
}

void store_together(const Gang& gang, const Run& run, const Values& vectors) {
  Builder& b = gang.b;
  const Type element = vectors[0]->type.scalar();
  const int count = gang.lanes_per_register(element);
  for (int lane = 0; lane < gang.lanes; lane += count) {
    const Values parts = registers_at(gang, vectors, lane);
    Value* row = b.offset(run.address, b.mul(run.step, lane));
    if (run.spacing() == std::ssize(parts)) {
      for (int first = 0; first < count * std::ssize(parts); first += count)
        b.store(b.offset(row, first * element.bytes()), interleaved(gang, parts, first));
      continue;
    }
    const int per_piece = elements_per_piece(element);
    for (int first = 0; first < std::ssize(parts); first += per_piece)
      store_columns(gang, {parts.begin() + first, parts.begin() + first + per_piece},
                    b.offset(row, first * element.bytes()), run.step);
  }
}

Int128 bytes_of(const Op* access) { return Place(*access).bytes; }

constexpr Int128 unknown_step = Int128{1} << 64;

/// The bytes from one lane's element to the next one's. None unless the indices step evenly.
std::optional<Int128> step_of(const Gang& gang, const Op& op) {
  const Access access = Access::of(op);
  if (element_of(op).is_bool() || !gang.shape(access.pointer).is_uniform()) return std::nullopt;
  Int128 step = 0;
  for (const Axis& axis : access.axes) {
    const analysis::Shape shape = gang.shape(axis.index);
    if (shape.is_varying || !gang.shape(axis.stride).is_uniform()) return std::nullopt;
    if (shape.is_uniform() || step == unknown_step) continue;
    step = axis.stride->is_constant() ? step + shape.stride * axis.stride->integer() : unknown_step;
  }
  return step;
}

/// Whether the lanes lie too far apart to load all that is between them.
bool has_rows(const Gang& gang, const Op& op) {
  const Type element = element_of(op);
  return element.bytes() >= 4 && can_transpose(gang, element) &&
         step_of(gang, op).value_or(0) > Int128{max_stores} * element.bytes();
}

} // namespace

AccessGroups::AccessGroups(const Gang& gang, const Function& source) : gang_(gang) {
  walk(source.root(), [this](const Op& op) {
    for (const Region* region : op.regions) find_stores(*region), find_loads(*region);
  });
}

void AccessGroups::find_stores(const Region& region) {
  Group group;
  for (const Op* op : region.ops) {
    if (op->is_pure()) continue;
    const auto is_beside = [&](const Op* store) { return are_neighbours(*store, *op); };
    const bool is_beside_all = is_indexed_access(*op) && std::ranges::all_of(group, is_beside);
    if (op->opcode == Opcode::Load && is_proved(*op) &&
        (op->imm<LoadKind>() == LoadKind::Unchanging || is_beside_all))
      continue;
    const bool is_store = op->opcode == Opcode::Store && is_indexed_access(*op);
    if (!is_store || !is_beside_all) keep_if_complete(std::exchange(group, {}));
    if (is_store) group.push_back(op);
  }
}

void AccessGroups::keep_if_complete(const Group& stores) {
  if (stores.size() < 2) return;
  const Type element = element_of(*stores[0]);
  const Int128 bytes = Int128{element.bytes()} * std::ssize(stores);
  const auto [lowest, highest] = std::ranges::minmax(stores, {}, bytes_of);
  const bool fills_pieces =
      has_rows(gang_, *stores[0]) && stores.size() % elements_per_piece(element) == 0;
  if (bytes_of(highest) - bytes_of(lowest) != bytes - element.bytes() ||
      (step_of(gang_, *stores[0]) != bytes && !fills_pieces))
    return;
  for (const Op* store : stores) groups_[store] = stores;
}

void AccessGroups::find_loads(const Region& region) {
  Group loads;
  for (const Op* op : region.ops) {
    const auto may_change = [](const Op* load) {
      return load->imm<LoadKind>() != LoadKind::Unchanging;
    };
    if (op->opcode == Opcode::Load) {
      if (op->attributes.proof == BoundsProof::AllLanes && gang_.is_used(*op) &&
          has_rows(gang_, *op))
        loads.push_back(op);
    } else if (!op->is_pure() &&
               (op->opcode != Opcode::Store || std::ranges::any_of(loads, may_change))) {
      keep_whole_pieces(std::exchange(loads, {}));
    }
  }
}

void AccessGroups::keep_whole_pieces(const Group& loads) {
  std::map<std::tuple<std::vector<const Value*>, Type, Int128>, size_t> by_place;
  for (size_t at = 0; at < loads.size(); ++at) {
    const Place place(*loads[at]);
    by_place.try_emplace({place.terms, element_of(*loads[at]), place.bytes}, at);
  }
  while (!by_place.empty()) {
    auto next = by_place.begin()->first;
    const Type element = std::get<Type>(next);
    std::set<size_t> piece;
    for (; std::ssize(piece) < elements_per_piece(element) && by_place.contains(next);
         std::get<Int128>(next) += element.bytes())
      piece.insert(by_place.extract(next).mapped());
    if (std::ssize(piece) < elements_per_piece(element)) continue;
    Group group;
    for (const size_t at : piece) group.push_back(loads[at]);
    for (const Op* load : group) groups_[load] = group;
  }
}

Value* AccessGroups::vectorize(const Op& access) {
  const Group& group = groups_.at(&access);
  if (access.opcode == Opcode::Store) {
    if (&access == group.back()) store(group);
    return nullptr;
  }
  if (&access == group.front()) load(group);
  const auto found = loaded_.find(&access);
  return found != loaded_.end() ? found->second : vectorize_access(gang_, access);
}

void AccessGroups::load(const Group& loads) {
  const std::optional<Runs> planned = plan_runs(gang_, *loads[0], gang_.lanes);
  if (!planned || !planned->is_safe->is(1)) return;
  Builder& b = gang_.b;
  const Run& run = planned->runs[0];
  const Type element = element_of(*loads[0]);
  const Int128 lowest = bytes_of(std::ranges::min(loads, {}, bytes_of));
  Value* first_row = b.offset(run.address, lowest - bytes_of(loads[0]));
  std::vector<Values> columns(loads.size());
  for (int lane = 0; lane < gang_.lanes; lane += gang_.lanes_per_register(element)) {
    const Values found =
        load_columns(gang_, element, b.offset(first_row, b.mul(run.step, lane)), run.step);
    for (size_t at = 0; at < found.size(); ++at) columns[at].push_back(found[at]);
  }
  for (const Op* load : loads)
    loaded_[load] =
        gang_.join(columns[static_cast<size_t>((bytes_of(load) - lowest) / element.bytes())]);
}

void AccessGroups::store(const Group& stores) const {
  Group by_address = stores;
  std::ranges::sort(by_address, {}, bytes_of);
  Builder& b = gang_.b;
  Value* is_safe = b.boolean(true);
  std::vector<Run> runs;
  for (const Op* op : by_address) {
    const std::optional<Runs> planned = plan_runs(gang_, *op, gang_.lanes);
    is_safe = b.bit_and(is_safe, planned ? planned->is_safe : b.boolean(false));
    if (planned) runs.push_back(planned->runs[0]);
  }
  const auto together = [&] {
    Values vectors;
    for (const Op* op : by_address) vectors.push_back(gang_.vector(op->operands.back()));
    return store_together(gang_, runs[0], vectors), Values{};
  };
  const auto apart = [&] {
    for (const Op* op : stores) b.location = op->location, access_lane_by_lane(gang_, *op, false);
    return Values{};
  };
  if (is_safe->is_constant()) is_safe->is(1) ? together() : apart();
  else b.branch(is_safe, together, apart, Hint::Likely);
}

} // namespace ws::cpu
