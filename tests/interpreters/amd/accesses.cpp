// Loads, stores and atomics: `global_`, `flat_`, `scratch_`, `ds_`, and `buffer_` on scratch. ROCm
// lets plain accesses be unaligned, so only atomics are held to their alignment.

#include "interpreters/amd/statement.h"
#include "interpreters/atomics.h"

#include <cstring>

namespace interpreter::amd {
namespace {

/// Finds each lane's bytes.
class Place {
public:
  Place(Statement& s, size_t address_operand)
      : address_(s.operands.at(address_operand)), offset_(s.take_number("offset")) {
    static const std::map<std::string_view, Space> spaces{{"global", Space::Global},
                                                          {"flat", Space::Flat},
                                                          {"scratch", Space::Scratch},
                                                          {"buffer", Space::Buffer},
                                                          {"ds", Space::Shared}};
    if (!spaces.contains(s.word(0))) refuse("unknown instruction");
    space_ = spaces.at(s.word(0));
    if (space_ != Space::Flat && space_ != Space::Shared) base_ = s.operands.back();
    for (const char* hint : {"offen", "glc", "slc", "dlc", "sc0", "sc1", "nt"}) s.take(hint);
  }

  std::byte* in(Wave& wave, u32 lane, u64 bytes, u64 further = 0) const {
    const u64 address = address_in(wave, lane) + further;
    if (is_atomic) require_alignment(address, bytes);
    const bool is_flat = space_ == Space::Flat;
    if (space_ == Space::Shared || (is_flat && address >> 32 == shared_aperture >> 32))
      return within(wave.shared, "shared memory", low_bits(address, 32), bytes);
    if (space_ == Space::Global || (is_flat && address >> 32 != private_aperture >> 32))
      return wave.global(address, bytes);
    return within(wave.scratch_of(lane), "scratch memory", low_bits(address, 32), bytes);
  }

  bool is_atomic = false;

private:
  enum class Space : uint8_t { Global, Flat, Scratch, Buffer, Shared };

  u64 address_in(const Wave& wave, u32 lane) const {
    if (space_ == Space::Flat || (space_ == Space::Global && base_.kind == Operand::Kind::Off))
      return address_.read(wave, b64, lane) + offset_;
    const u64 base = base_.read(wave, space_ == Space::Global ? b64 : b32);
    // A buffer's scalar offset counts the bytes of the whole wavefront.
    return (space_ == Space::Buffer ? base / wave.lanes : base) + address_.read(wave, b32, lane) +
           offset_;
  }

  Space space_ = Space::Global;
  Operand address_;
  Operand base_;
  u64 offset_;
};

/// What a load or a store moves, from the words of its name.
struct Transfer {
  explicit Transfer(Statement& s) {
    static const std::map<std::string_view, u32> sizes{
        {"byte", 1}, {"ubyte", 1},    {"sbyte", 1},  {"b8", 1},     {"u8", 1},
        {"i8", 1},   {"short", 2},    {"ushort", 2}, {"sshort", 2}, {"b16", 2},
        {"u16", 2},  {"i16", 2},      {"dword", 4},  {"b32", 4},    {"dwordx2", 8},
        {"b64", 8},  {"dwordx3", 12}, {"b96", 12},   {"b128", 16},  {"dwordx4", 16}};
    bool has_two = s.word(1).find('2') != std::string::npos;
    u64 stride = s.word(1).ends_with("st64") ? 64 : 1;
    for (const std::string& word : std::span(s.words).subspan(2)) {
      if (sizes.contains(word)) bytes = sizes.at(word);
      else if (word == "d16") is_half = true;
      else if (word == "hi") is_high = true;
      else if (word == "2addr") has_two = true;
      else if (word == "stride64") stride = 64;
      else refuse("unknown instruction");
      is_signed |= word == "sbyte" || word == "sshort" || word == "i8" || word == "i16";
    }
    if (!has_two) return;
    offsets = {s.take_number("offset0") * stride * bytes,
               s.take_number("offset1") * stride * bytes};
  }

  u64 bytes = 0;
  bool is_signed = false;
  bool is_half = false;
  bool is_high = false;
  std::vector<u64> offsets = {0};
};

using Words = std::array<u32, 4>;

Step load(Statement& s, const Context& context) {
  const Transfer transfer(s);
  Operand result = s.operands.at(0);
  if (transfer.is_half) result.part_bits = 16;
  if (transfer.is_high) result.part_start = 16;
  // With ECC on, which gfx9 code must allow for, the other half is cleared.
  if (context.is_rdna()) result.rest = Operand::Rest::Kept;
  return [=, place = Place(s, 1)](Wave& wave) {
    for_each_lane(wave.active(), [&](u32 lane) {
      Words words{};
      for (size_t at = 0; at < transfer.offsets.size(); ++at)
        std::memcpy(&words[at * transfer.bytes / 4],
                    place.in(wave, lane, transfer.bytes, transfer.offsets[at]), transfer.bytes);
      result.write(wave, b32, lane,
                   transfer.is_signed ? sign_extended(words[0], 8 * transfer.bytes) : words[0]);
      for (u32 at = 1; at < result.count; ++at) wave.vectors[result.first + at][lane] = words[at];
    });
  };
}

Step store(Statement& s) {
  const Transfer transfer(s);
  const size_t first_data = s.word(0) == "buffer" ? 0 : 1;
  return [=, place = Place(s, 1 - first_data), operands = s.operands](Wave& wave) {
    for_each_lane(wave.active(), [&](u32 lane) {
      for (size_t at = 0; at < transfer.offsets.size(); ++at) {
        const Operand& data = operands[first_data + at];
        Words words{};
        for (u32 word = 0; word < data.count; ++word)
          words[word] = wave.vectors[data.first + word][lane];
        if (transfer.is_high) words[0] >>= 16;
        std::memcpy(place.in(wave, lane, transfer.bytes, transfer.offsets[at]), words.data(),
                    transfer.bytes);
      }
    });
  };
}

Step atomic(Statement& s, const Context& context) {
  static const std::map<std::string_view, std::string_view> names_in_ptx{
      {"swap", "exch"}, {"wrxchg", "exch"},  {"storexchg", "exch"}, {"cmpswap", "cas"},
      {"cmpst", "cas"}, {"cmpstore", "cas"}, {"smin", "min"},       {"umin", "min"},
      {"smax", "max"},  {"umax", "max"}};
  const bool is_shared = s.word(0) == "ds";
  if (!is_shared && s.word(1) != "atomic") refuse("unknown instruction");
  const std::string_view verb = s.word(is_shared ? 1 : 2);
  const std::string_view name = names_in_ptx.contains(verb) ? names_in_ptx.at(verb) : verb;
  // gfx9 gives most of them no type.
  const std::string_view suffix = s.words.back();
  Type type = suffix == verb ? b32 : suffix == "x2" ? b64 : Type::named(suffix);
  type.is_signed |= verb == "smin" || verb == "smax";
  const bool flushes = !is_shared && type.bits == 32 && context.architecture == "gfx90a";
  const Update update = type.is_float ? float_update(name, type.format(), flushes)
                                      : integer_update(name, type.integer());

  const bool returns = s.word(2) == "rtn" || s.take("glc") || s.take("sc0");
  const size_t first = returns ? 1 : 0;
  Operand given = s.operands.at(first + 1);
  Operand expected = given;
  if (verb == "cmpswap") expected.first += type.bits / 32;
  if (verb == "cmpstore") expected = s.operands.at(first + 2);
  if (verb == "cmpst") given = s.operands.at(first + 2);
  Place place(s, first);
  place.is_atomic = true;
  return [=, result = s.operands[0], bytes = type.bits / 8](Wave& wave) {
    for_each_lane(wave.active(), [&](u32 lane) {
      std::byte* data = place.in(wave, lane, bytes);
      u64 old = 0;
      std::memcpy(&old, data, bytes);
      const u64 updated =
          update(old, given.read(wave, type, lane), expected.read(wave, type, lane));
      std::memcpy(data, &updated, bytes);
      if (returns) result.write(wave, type, lane, old);
    });
  };
}

/// Reading from a lane that is not active gives 0.
Step read_other_lanes(Statement& s) {
  s.require_operands(3);
  return [offset = s.take_number("offset"), operands = s.operands](Wave& wave) {
    const std::array values = wave.vectors[operands[2].first];
    for_each_lane(wave.active(), [&](u32 lane) {
      const u64 source = (operands[1].read(wave, b32, lane) + offset) / 4 % wave.lanes;
      operands[0].write(wave, b32, lane, has_bit(wave.active(), source) ? values[source] : 0);
    });
  };
}

} // namespace

Step decode_access(Statement& s, const Context& context) {
  const std::string_view verb = s.word(1);
  if (s.name == "ds_bpermute_b32") return read_other_lanes(s);
  if (s.name == "ds_swizzle_b32") return decode_swizzle(s);
  if (verb == "load" || verb.starts_with("read")) return load(s, context);
  return verb == "store" || verb.starts_with("write") ? store(s) : atomic(s, context);
}

} // namespace interpreter::amd
