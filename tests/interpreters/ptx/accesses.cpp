// Moves, loads, stores and atomics. Every access takes effect at once, so orderings, scopes and
// cache hints are accepted and change nothing.

#include "interpreters/atomics.h"
#include "interpreters/ptx/statement.h"

#include <cstring>
#include <utility>

namespace interpreter::ptx {
namespace {

Space take_space(Statement& s) {
  if (s.take("global")) return Space::Global;
  if (s.take("shared") || s.take("shared::cta")) return Space::Shared;
  if (s.take("local")) return Space::Local;
  if (s.take("const")) return Space::Constant;
  return s.take("param") ? Space::Parameter : Space::Generic;
}

void take_ordering(Statement& s) {
  s.take_one({"weak", "volatile", "relaxed", "acquire", "release", "acq_rel", "sc"});
  s.take_one({"cta", "gl", "gpu", "sys"});
}

/// The space that a generic address lies in.
Space space_of(u64 address) {
  for (const Space space : {Space::Shared, Space::Local, Space::Constant, Space::Parameter})
    if (address >> 56 == window_of(space) >> 56) return space;
  return Space::Global;
}

/// An operand such as `[%rd1+8]`, and how it is used.
class Place {
public:
  Place(Statement& s, size_t operand, u64 bytes)
      : base_(s.single(operand)), offset_(s.operand(operand).offset), space_(take_space(s)),
        bytes_(bytes), writes_(s.name != "ld" && s.name != "ldu") {
    if (s.operand(operand).space == Space::Frame) space_ = Space::Frame;
    take_ordering(s);
  }

  Space space_in(Warp& warp, u32 lane) const {
    return space_ == Space::Generic ? space_of(warp[base_][lane] + offset_) : space_;
  }

  std::byte* in(Warp& warp, u32 lane) const {
    const Space space = space_in(warp, lane);
    const u64 address = low_bits(warp[base_][lane] + offset_, base_.bits) -
                        (space_ == Space::Generic ? window_of(space) : 0);
    require_alignment(address, bytes_);
    if (writes_ && (space == Space::Constant || space == Space::Parameter))
      throw Fault(Fault::Kind::Address, "a store is to read-only memory");
    switch (space) {
    case Space::Shared: return within(warp.shared, "shared memory", address, bytes_);
    case Space::Local: return within(warp.local_of(lane), "local memory", address, bytes_);
    case Space::Constant: return within(warp.constants, "constant memory", address, bytes_);
    case Space::Parameter: return within(warp.parameters, "parameters", address, bytes_);
    case Space::Frame: return within(warp.frame_of(lane), "parameters", address, bytes_);
    default: return warp.memory->at(address, bytes_);
    }
  }

private:
  Register base_;
  u64 offset_;
  Space space_;
  u64 bytes_;
  bool writes_;
};

Step load_or_store(Statement& s) {
  const bool stores = s.name == "st";
  const std::vector<Register> parts = s.operand(stores ? 1 : 0).parts;
  if (parts.size() > 1 && !s.take("v" + std::to_string(parts.size())))
    refuse("the vector has the wrong length");
  s.take_one({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  s.take("nc");
  const Integer type{s.type().total_bits(), s.type().integer().is_signed};
  const u64 bytes = type.bits / 8;
  return [=, place = Place(s, stores ? 0 : 1, bytes * parts.size())](Warp& warp, u32 lanes) {
    for_each_lane(lanes, [&](u32 lane) {
      std::byte* data = place.in(warp, lane);
      for (const Register part : parts) {
        u64 value = 0;
        if (stores) std::memcpy(data, &warp[part][lane], bytes);
        else std::memcpy(&value, data, bytes), warp.set(part, lane, static_cast<u64>(type(value)));
        data += bytes;
      }
    });
  };
}

Step atomic(Statement& s) {
  const Type type = s.type();
  if (type.is_pair) return nullptr;
  const std::string_view name =
      s.take_one({"add", "and", "or", "xor", "min", "max", "inc", "dec", "exch", "cas"});
  s.take("noftz");
  const auto update_for = [&](bool flushes) {
    return type.is_float() ? float_update(name, type.format(), flushes)
                           : integer_update(name, type.integer());
  };
  // A float32 sum flushes subnormals in global memory, but not in shared memory.
  const std::array updates{update_for(type.bits == 32), update_for(false)};
  const size_t first = s.name == "atom" ? 1 : 0;
  const u64 bytes = type.bits / 8;
  return [=, place = Place(s, first, bytes), result = s.single(0), expected = s.single(first + 1),
          operand = s.single(first + (name == "cas" ? 2 : 1))](Warp& warp, u32 lanes) {
    for_each_lane(lanes, [&](u32 lane) {
      const Space space = place.space_in(warp, lane);
      if (space != Space::Global && space != Space::Shared)
        throw Fault(Fault::Kind::Address, "an atomic is on neither global nor shared memory");
      std::byte* data = place.in(warp, lane);
      u64 old = 0;
      std::memcpy(&old, data, bytes);
      const u64 updated =
          updates[space == Space::Shared ? 1 : 0](old, warp[operand][lane], warp[expected][lane]);
      std::memcpy(data, &updated, bytes);
      if (first > 0) warp.set(result, lane, old);
    });
  };
}

/// Either side may be a vector, whose first part is the lowest.
Step pack_or_unpack(const Statement& s) {
  return [to = s.operand(0).parts, from = s.operand(1).parts,
          bits = u64{s.type().total_bits()}](Warp& warp, u32 lanes) {
    const u64 from_bits = bits / from.size();
    const u64 to_bits = bits / to.size();
    for_each_lane(lanes, [&](u32 lane) {
      u64 whole = 0;
      for (size_t at = 0; at < from.size(); ++at)
        whole |= low_bits(warp[from[at]][lane], from_bits) << at * from_bits;
      for (size_t at = 0; at < to.size(); ++at)
        warp.set(to[at], lane, low_bits(whole >> at * to_bits, to_bits));
    });
  };
}

Step move_and_add(Statement& s, u64 amount) {
  if (s.operands.size() == 2) amount += std::exchange(s.operands[1].offset, 0);
  return elementwise<1>(s, [amount](u64 x) { return x + amount; });
}

} // namespace

Step decode_move(Statement& s) {
  if (s.name == "mov")
    return s.operand(0).parts.size() + s.operand(1).parts.size() > 2 ? pack_or_unpack(s)
                                                                     : move_and_add(s, 0);
  if (s.name == "cvta") {
    const u64 window = window_of(take_space(s));
    return move_and_add(s, s.take("to") ? -window : window);
  }
  if (s.name == "isspacep")
    return elementwise<1>(s, [space = take_space(s)](u64 x) { return space_of(x) == space; });
  if (s.name != "activemask") return nullptr;
  return [result = s.single(0)](Warp& warp, u32 lanes) {
    for_each_lane(lanes, [&](u32 lane) { warp.set(result, lane, lanes); });
  };
}

Step decode_access(Statement& s) {
  if (s.name == "ld" || s.name == "ldu" || s.name == "st") return load_or_store(s);
  if (s.name == "atom" || s.name == "red") return atomic(s);
  if (s.name != "membar" && s.name != "fence" && s.name != "nanosleep") return nullptr;
  take_ordering(s);
  return [](Warp&, u32) {};
}

} // namespace interpreter::ptx
