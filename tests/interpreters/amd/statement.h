// An instruction as the disassembler prints it, and the decoders that give it a meaning.
#pragma once

#include "interpreters/amd/operand.h"
#include "interpreters/fault.h"

#include <map>
#include <optional>

namespace interpreter::amd {

/// What a decoder knows of the code around an instruction.
struct Context {
  std::string architecture;
  u64 base = 0;                                           ///< Where the code object is loaded.
  std::shared_ptr<const std::map<u64, u64>> numbers = {}; ///< Of the instructions, by address.
  u64 next_address = 0;
  /// Between `s_set_gpr_idx_on` and `s_set_gpr_idx_off`: which operand is indexed.
  std::string indexed = {};
  u32 vector_registers = 1; ///< How many the code so far has named.

  bool is_rdna() const { return architecture.starts_with("gfx11"); }
};

/// A decoder takes each modifier that it understands. One that is left over refuses the whole.
struct Statement {
  /// The name loses the suffix of its encoding, and takes gfx9's spelling where gfx11's differs.
  explicit Statement(std::string_view text);

  std::optional<std::string> take(const std::string& modifier);
  i64 take_number(const std::string& modifier);
  /// A list such as `op_sel:[1,0,1]` as a mask.
  u64 take_bits(const std::string& modifier, u64 otherwise = 0);
  void require_operands(size_t count) const;
  /// A word of the name, or nothing.
  std::string_view word(size_t at) const {
    return at < words.size() ? words[at] : std::string_view();
  }

  std::string name;
  std::vector<std::string> words;
  std::vector<Operand> operands;
  std::map<std::string, std::string> modifiers;
};

Step decode(const std::string& text, Context& context);

// These refuse a name that they do not know.
Step decode_scalar(Statement& statement, const Context& context);
Step decode_vector(Statement& statement, const Context& context);
Step decode_dpp(Statement& statement, Context& context);
Step decode_swizzle(Statement& statement);
Step decode_packed(Statement& statement);
Step decode_access(Statement& statement, const Context& context);

} // namespace interpreter::amd
