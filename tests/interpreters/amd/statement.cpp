#include "interpreters/amd/statement.h"

#include <utility>

namespace interpreter::amd {
namespace {

/// Splits at each `separator` that is outside brackets.
std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces(1);
  int depth = 0;
  for (const char c : text) {
    depth += (c == '[' || c == '(' ? 1 : 0) - (c == ']' || c == ')' ? 1 : 0);
    if (c == separator && depth == 0) pieces.emplace_back();
    else pieces.back() += c;
  }
  std::erase(pieces, "");
  return pieces;
}

std::string common_name(std::string name) {
  constexpr auto spellings = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"_e32", ""},
      {"_e64", ""},
      {"_sdwa", ""},
      {"_dpp", ""},
      {"v_dual_", "v_"},
      {"_nc_", "_"},
      {"and_not1", "andn2"},
      {"or_not1", "orn2"},
      {"v_clz_i32_u32", "v_ffbh_u32"},
      {"v_ctz_i32_b32", "v_ffbl_b32"},
      {"v_cls_i32", "v_ffbh_i32"},
      {"s_clz_i32_u", "s_flbit_i32_b"},
      {"s_ctz_i32", "s_ff1_i32"},
      {"s_cls_i32", "s_flbit_i32"},
      {"v_add_co_ci", "v_addc_co"},
      {"v_sub_co_ci", "v_subb_co"},
      {"v_subrev_co_ci", "v_subbrev_co"},
  });
  for (const auto& [spelling, common] : spellings)
    if (const size_t at = name.find(spelling); at != std::string::npos)
      name.replace(at, spelling.size(), common);
  return name;
}

/// Everything here happens at once and in order, so waits, caches and hints change nothing.
bool has_no_effect(std::string_view text) {
  constexpr auto names = std::to_array<std::string_view>(
      {"s_nop", "s_waitcnt", "s_waitcnt_vscnt", "s_waitcnt_depctr", "s_delay_alu", "s_clause",
       "s_sleep", "s_setprio", "s_set_inst_prefetch_distance", "v_nop", "buffer_gl0_inv",
       "buffer_gl1_inv", "buffer_inv", "buffer_invl2", "buffer_wbl2", "buffer_wbinvl1_vol"});
  return std::ranges::count(names, text.substr(0, text.find(' '))) > 0 ||
         text == "s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)";
}

/// Both halves of a dual instruction read their operands before either writes.
Step dual(const std::string& first_text, const std::string& second_text, Context& context) {
  return [first = decode(first_text, context), second = decode(second_text, context),
          result = Statement(first_text).operands.at(0).first](Wave& wave) {
    std::array held = wave.vectors[result];
    first(wave);
    std::swap(held, wave.vectors[result]);
    second(wave);
    wave.vectors[result] = held;
  };
}

/// gfx9 indexes registers by a mode, and gfx11 by instructions, which stand in for it here.
Step start_indexing(const std::string& text, Context& context) {
  const std::vector<std::string> words = split(text, ' ');
  context.indexed = words.at(2);
  const Operand index = Operand::parse(words[1].substr(0, words[1].size() - 1));
  return [index](Wave& wave) { wave.set_scalar(m0, 32, index.read(wave, b32) & 0xff); };
}

std::string with_indexing(const std::string& text, const std::string& indexed) {
  if (indexed.empty() || !text.starts_with("v_")) return text;
  const std::string operands = text.substr(text.find(' '));
  if (text.starts_with("v_mov_b32") && indexed == "gpr_idx(SRC0)")
    return "v_movrels_b32" + operands;
  if (text.starts_with("v_mov_b32") && indexed == "gpr_idx(DST)") return "v_movreld_b32" + operands;
  refuse("unknown use of an indexed register");
}

} // namespace

Statement::Statement(std::string_view text) {
  const std::vector<std::string> pieces = split(text, ' ');
  name = common_name(pieces.at(0));
  words = split(name, '_');
  // The operands have commas between them, and the modifiers follow.
  bool is_operand = true;
  for (std::string piece : std::span(pieces).subspan(1)) {
    if (is_operand) {
      is_operand = piece.ends_with(',');
      if (is_operand) piece.pop_back();
      operands.push_back(Operand::parse(piece));
    } else {
      const size_t colon = std::min(piece.find(':'), piece.size());
      modifiers[piece.substr(0, colon)] = piece.substr(std::min(colon + 1, piece.size()));
    }
  }
}

std::optional<std::string> Statement::take(const std::string& modifier) {
  auto taken = modifiers.extract(modifier);
  return taken ? std::optional(taken.mapped()) : std::nullopt;
}

i64 Statement::take_number(const std::string& modifier) {
  return std::stoll(take(modifier).value_or("0"), nullptr, 0);
}

u64 Statement::take_bits(const std::string& modifier, u64 otherwise) {
  const std::optional<std::string> list = take(modifier);
  if (!list) return otherwise;
  u64 bits = 0;
  for (size_t at = 1; at < list->size(); at += 2) bits |= bit_at(at / 2, (*list)[at] == '1');
  return bits;
}

void Statement::require_operands(size_t count) const {
  if (operands.size() != count) refuse("wrong number of operands");
}

Step decode(const std::string& text, Context& context) {
  if (text == "s_set_gpr_idx_off") return context.indexed.clear(), [](Wave&) {};
  if (text.starts_with("s_set_gpr_idx_on ")) return start_indexing(text, context);
  if (has_no_effect(text)) return [](Wave&) {};
  if (const size_t at = text.find(" :: "); at != std::string::npos)
    return dual(text.substr(0, at), text.substr(at + 4), context);

  Statement statement(with_indexing(text, context.indexed));
  for (const Operand& operand : statement.operands)
    if (operand.kind == Operand::Kind::Vector)
      context.vector_registers = std::max(context.vector_registers, operand.first + operand.count);
  const bool is_packed = statement.word(1) == "pk" || statement.name.starts_with("v_dot4") ||
                         statement.name.starts_with("v_fma_mix");
  const bool has_dpp = statement.modifiers.contains("row_mask");
  const Step step = statement.word(0) == "s"   ? decode_scalar(statement, context)
                    : statement.word(0) != "v" ? decode_access(statement, context)
                    : has_dpp                  ? decode_dpp(statement, context)
                    : is_packed                ? decode_packed(statement)
                                               : decode_vector(statement, context);
  if (!statement.modifiers.empty())
    refuse("unknown modifier " + statement.modifiers.begin()->first);
  return step;
}

} // namespace interpreter::amd
