#include "interpreters/amd/operand.h"

#include "interpreters/fault.h"

#include <map>

namespace interpreter::amd {
namespace {

using Kind = Operand::Kind;

bool unwrap(std::string_view& text, std::string_view opening) {
  if (!text.starts_with(opening)) return false;
  text = text.substr(opening.size(), text.size() - opening.size() - 1);
  return true;
}

bool has_digit_at(std::string_view text, size_t at) {
  return at < text.size() && std::isdigit(text[at]) != 0;
}

/// Such as `v3`, `v3.h`, `a0` or `s[4:7]`.
Operand register_named(const std::string& text) {
  const bool is_range = text[1] == '[';
  Operand operand{text[0] == 's' ? Kind::Scalar : Kind::Vector};
  operand.first = std::stoul(text.substr(is_range ? 2 : 1));
  if (is_range) operand.count = std::stoul(text.substr(text.find(':') + 1)) - operand.first + 1;
  if (text[0] == 'a') operand.first += first_accumulator;
  if (text.ends_with(".h")) operand.part_start = operand.part_bits = 16;
  return operand;
}

Operand constant_named(const std::string& text) {
  // The disassembler rounds the inline constant 1 / 2π.
  if (text.starts_with("0.15915494")) return {.kind = Kind::Real, .number = 0x3fc45f306dc9c882};
  if (text.find('.') != std::string::npos)
    return {.kind = Kind::Real, .number = std::bit_cast<u64>(std::stod(text))};
  const u64 number = std::stoull(text, nullptr, 0);
  const bool is_literal = text.starts_with("0x") && number <= ones(32);
  return {.kind = is_literal ? Kind::Literal : Kind::Whole, .number = number};
}

Operand plain_operand(std::string_view text) {
  static const std::map<std::string_view, Operand> named{
      {"off", {}},
      {"vcc", {Kind::Scalar, vcc, 2}},
      {"vcc_lo", {Kind::Scalar, vcc}},
      {"vcc_hi", {Kind::Scalar, vcc + 1}},
      {"exec", {Kind::Scalar, exec, 2}},
      {"exec_lo", {Kind::Scalar, exec}},
      {"exec_hi", {Kind::Scalar, exec + 1}},
      {"flat_scratch_lo", {Kind::Scalar, flat_scratch}},
      {"flat_scratch_hi", {Kind::Scalar, flat_scratch + 1}},
      {"m0", {Kind::Scalar, m0}},
      {"null", {Kind::Scalar, null_register}},
      {"src_scc", {Kind::Condition}},
      {"src_shared_base", {.kind = Kind::Whole, .number = shared_aperture}},
      {"src_private_base", {.kind = Kind::Whole, .number = private_aperture}}};
  if (const auto found = named.find(text); found != named.end()) return found->second;
  if (has_digit_at(text, text.starts_with('-') ? 1 : 0)) return constant_named(std::string(text));
  if (text.find_first_of("sva") == 0 && (has_digit_at(text, 1) || text.find('[') == 1))
    return register_named(std::string(text));
  refuse("unknown operand " + std::string(text));
}

} // namespace

Type Type::named(std::string_view suffix) {
  const std::string_view width = suffix.substr(1);
  if (suffix.find_first_of("biuf") != 0 || (width != "16" && width != "32" && width != "64"))
    refuse("unknown instruction");
  return {width == "16" ? 16U : width == "32" ? 32U : 64U, suffix[0] == 'f', suffix[0] == 'i'};
}

Operand Operand::parse(std::string_view text) {
  const bool has_minus = text.starts_with('-') && !has_digit_at(text, 1);
  if (has_minus) text.remove_prefix(1);
  const bool is_negated = has_minus || unwrap(text, "neg(");
  const bool is_absolute = unwrap(text, "|");
  const bool extends_part = unwrap(text, "sext(");
  unwrap(text, "lit(");
  Operand operand = plain_operand(text);
  operand.is_negated = is_negated;
  operand.is_absolute = is_absolute;
  operand.extends_part = extends_part;
  return operand;
}

u64 Operand::unmodified(const Wave& wave, Type type, u32 lane) const {
  switch (kind) {
  case Kind::Vector:
    return wave.vectors[first][lane] |
           (type.bits == 64 ? u64{wave.vectors[first + 1][lane]} << 32 : 0);
  case Kind::Scalar: return wave.scalar(first, type.bits);
  case Kind::Condition: return bit_at(0, wave.scc);
  case Kind::Real:
    // A 16-bit integer operation gets the low half of the float32.
    return (type.bits == 16 && !type.is_float ? single : type.format())
        .encoded(std::bit_cast<double>(number));
  case Kind::Literal:
    // A literal has 32 bits, which are the high ones of a double.
    if (type.bits < 64) return number;
    return type.is_float ? number << 32 : static_cast<u64>(Integer{32, type.is_signed}(number));
  default: return number;
  }
}

u64 Operand::read(const Wave& wave, Type type, u32 lane) const {
  u64 value = unmodified(wave, type, lane);
  if (part_bits < 32) value = bit_field(value, part_start, part_bits, {32, extends_part});
  if (is_absolute) value &= ~bit_at(type.bits - 1);
  return low_bits(value ^ bit_at(type.bits - 1, is_negated), type.bits);
}

void Operand::read_all(const Wave& wave, Type type, Lanes& values) const {
  if (kind != Kind::Vector) return values.fill(read(wave, type));
  if (type.bits == 32 && part_bits == 32 && !is_absolute && !is_negated)
    return std::ranges::copy(wave.vectors[first], values.begin()), void();
  for_each_lane(wave.active(), [&](u32 lane) { values[lane] = read(wave, type, lane); });
}

void Operand::write(Wave& wave, Type type, u32 lane, u64 value) const {
  u32& word = wave.vectors[first][lane];
  if (type.bits == 64) wave.vectors[first + 1][lane] = static_cast<u32>(value >> 32);
  const u32 bits = std::min(type.bits, part_bits);
  if (bits == 32) return word = static_cast<u32>(value), void();
  const u64 part = static_cast<u64>(Integer{bits, rest == Rest::Extended}(value)) << part_start;
  word = static_cast<u32>(rest == Rest::Kept ? (word & ~(ones(bits) << part_start)) | part : part);
}

} // namespace interpreter::amd
