#pragma once

#include "interpreters/ptx/program.h"
#include "interpreters/ptx/tokens.h"

namespace interpreter::ptx {

struct Variable {
  Space space;
  u64 address;
  u64 bytes;
  bool is_dynamic = false; ///< It is the dynamic shared memory, whose address is not known yet.
};

/// Reads declarations, giving each variable its memory and each register its slot, and reads the
/// operands that name them.
class Names {
public:
  Names(Tokens& tokens, Program& program) : tokens_(tokens), program_(program), scopes_(1) {}

  void open_scope() { scopes_.emplace_back(); }
  void close_scope() { scopes_.pop_back(); }

  // Each starts after its directive, such as `.reg`.
  void declare_registers();
  Variable declare_variable(Space space, bool is_extern = false);

  /// `type` is what a number is read as.
  Operand operand(Type type);
  u64 number(Type type = {});
  Variable variable(std::string_view name) const;
  Register new_register(u32 bits) { return {program_.register_count++, bits}; }

private:
  struct Scope {
    std::map<std::string_view, Register> registers;
    std::map<std::string_view, u32> families; ///< The bits of `%r<9>` and its like.
    std::map<std::string_view, Variable> variables;
  };

  Variable allocate(Space space, u64 bytes, u64 alignment);
  void initialize(const Variable& variable, Type type);
  void add_part(Operand& operand, Type type);
  std::optional<Register> find_register(std::string_view name);
  Register literal(u64 value);
  Register special(std::string_view name);

  Tokens& tokens_;
  Program& program_;
  std::vector<Scope> scopes_;
};

} // namespace interpreter::ptx
