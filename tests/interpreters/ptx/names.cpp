#include "interpreters/ptx/names.h"

#include <charconv>
#include <cstring>
#include <ranges>

namespace interpreter::ptx {
namespace {

u64 whole_number(std::string_view digits, int base) {
  if (digits.ends_with('U')) digits.remove_suffix(1);
  u64 value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  if (error != std::errc() || end != digits.end()) refuse("unknown form of number");
  return value;
}

bool starts_number(std::string_view token) {
  return token == "-" || (!token.empty() && std::isdigit(token[0]) != 0);
}

} // namespace

u64 Names::number(Type type) {
  const bool is_negative = tokens_.accept("-");
  const std::string_view text = tokens_.next();
  const int prefix = text.size() > 2 && text[0] == '0' ? std::tolower(text[1]) : 0;
  if (prefix == 'f' || prefix == 'd') {
    const Format written = prefix == 'f' ? single : double_precision;
    const u64 bits = whole_number(text.substr(2), 16) ^ (is_negative ? written.sign() : 0);
    const bool is_converted = type.is_float() && type.format() != written;
    return is_converted ? type.format().encoded(written.value(bits)) : bits;
  }
  if (text.find('.') != std::string_view::npos)
    return type.format().encoded((is_negative ? -1 : 1) * std::stod(std::string(text)));
  const u64 size = prefix == 'x' ? whole_number(text.substr(2), 16) : whole_number(text, 10);
  return is_negative ? -size : size;
}

void Names::declare_registers() {
  const std::optional<Type> type = Type::named(tokens_.next().substr(1));
  if (!type) refuse("unknown type of register");
  do {
    const std::string_view name = tokens_.next();
    if (tokens_.accept("<")) {
      tokens_.skip_past(">");
      scopes_.back().families[name] = type->total_bits();
    } else {
      scopes_.back().registers[name] = new_register(type->total_bits());
    }
  } while (tokens_.accept(","));
}

Variable Names::declare_variable(Space space, bool is_extern) {
  Type type;
  u64 alignment = 1;
  // After `.ptr`, the directives speak of what is pointed at.
  for (bool is_about_pointee = false; tokens_.peek().starts_with('.');) {
    const std::string_view directive = tokens_.next().substr(1);
    is_about_pointee |= directive == "ptr";
    const u64 given = directive == "align" ? number() : 1;
    if (is_about_pointee) continue;
    alignment = std::max(alignment, given);
    if (const std::optional<Type> named = Type::named(directive)) type = *named;
    else if (directive != "align") refuse("unknown directive ." + std::string(directive));
  }
  const std::string_view name = tokens_.next();
  u64 bytes = type.total_bits() / 8;
  alignment = std::max(alignment, bytes);
  for (; tokens_.accept("["); tokens_.expect("]")) bytes *= tokens_.peek() == "]" ? 0 : number();

  if (is_extern && space != Space::Shared) refuse(std::string(name) + " is undefined");
  const Variable variable =
      is_extern ? Variable{space, 0, 0, true} : allocate(space, bytes, alignment);
  if (tokens_.accept("=")) initialize(variable, type);
  return scopes_.back().variables[name] = variable;
}

Variable Names::allocate(Space space, u64 bytes, u64 alignment) {
  if (space == Space::Global) {
    // It gets no more alignment than it asks for.
    const u64 address = program_.memory->allocate(alignment + bytes) + alignment;
    if (bytes > 0) std::memset(program_.memory->at(address, bytes), 0, bytes);
    return {space, address, bytes};
  }
  if (space == Space::Constant) {
    const u64 address = round_up(program_.constants.size(), alignment);
    program_.constants.resize(address + bytes);
    return {space, address, bytes};
  }
  u64& used = space == Space::Shared      ? program_.static_shared_bytes
              : space == Space::Local     ? program_.local_bytes
              : space == Space::Parameter ? program_.parameter_bytes
                                          : program_.frame_bytes;
  const u64 address = round_up(used, alignment);
  used = address + bytes;
  return {space, address, bytes};
}

void Names::initialize(const Variable& variable, Type type) {
  const std::span<std::byte> contents(variable.space == Space::Global
                                          ? program_.memory->at(variable.address, variable.bytes)
                                          : &program_.constants.at(variable.address),
                                      variable.bytes);
  const bool is_list = tokens_.accept("{");
  const u64 bytes = type.total_bits() / 8;
  u64 offset = 0;
  do {
    const u64 value = number(type);
    std::memcpy(within(contents, "the variable", offset, bytes), &value, bytes);
    offset += bytes;
  } while (is_list && tokens_.accept(","));
  if (is_list) tokens_.expect("}");
}

Variable Names::variable(std::string_view name) const {
  for (const Scope& scope : std::views::reverse(scopes_))
    if (const auto found = scope.variables.find(name); found != scope.variables.end())
      return found->second;
  refuse(std::string(name) + " is undefined");
}

std::optional<Register> Names::find_register(std::string_view name) {
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  for (Scope& scope : std::views::reverse(scopes_)) {
    if (const auto found = scope.registers.find(name); found != scope.registers.end())
      return found->second;
    if (const auto family = scope.families.find(stem);
        family != scope.families.end() && stem != name)
      return scope.registers[name] = new_register(family->second);
  }
  return std::nullopt;
}

Register Names::literal(u64 value) {
  const auto [entry, is_new] = program_.literals.try_emplace(value);
  if (is_new) entry->second = new_register(64);
  return entry->second;
}

Register Names::special(std::string_view name) {
  special_register(name, program_, {{1, 1, 1}, {1, 1, 1}}, {}, 0);
  const auto [entry, is_new] = program_.special_registers.try_emplace(std::string(name));
  if (is_new) entry->second = new_register(64);
  return entry->second;
}

void Names::add_part(Operand& operand, Type type) {
  if (starts_number(tokens_.peek())) return operand.parts.push_back(literal(number(type)));
  const std::string_view name = tokens_.next();
  if (name == "_") return operand.parts.push_back(new_register(64));
  if (name == "WARP_SZ") return operand.parts.push_back(literal(warp_size));
  if (const std::optional<Register> found = find_register(name))
    return operand.parts.push_back(*found);
  if (name.starts_with('%')) return operand.parts.push_back(special(name));
  const Variable named = variable(name);
  operand.space = named.space;
  operand.parts.push_back(named.is_dynamic ? special(dynamic_shared_start)
                                           : literal(named.address));
}

Operand Names::operand(Type type) {
  Operand operand{.is_negated = tokens_.accept("!")};
  if (tokens_.accept("{")) {
    do add_part(operand, type);
    while (tokens_.accept(","));
    tokens_.expect("}");
    return operand;
  }
  const bool is_address = tokens_.accept("[");
  add_part(operand, is_address ? Type{} : type);
  if (tokens_.accept("|")) add_part(operand, type);
  if (tokens_.accept("+") || tokens_.peek() == "-") operand.offset = number();
  if (is_address) tokens_.expect("]");
  return operand;
}

} // namespace interpreter::ptx
