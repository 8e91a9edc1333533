#include "ir/printer.h"

#include "ir/math_functions.h"
#include "types/text.h"

#include <charconv>
#include <unordered_map>

namespace ws::ir {
namespace {

class Printer {
public:
  std::string print(const Function& function) {
    out_ << "function " << function.name() << "(" << declare(function.parameters()) << ") "
         << label(function.root());
    print(function.root().body(), 0);
    out_ << "\n";
    return out_.str();
  }

private:
  template <typename Key> static size_t number(std::unordered_map<Key, size_t>& seen, Key key) {
    return seen.try_emplace(key, seen.size()).first->second;
  }

  std::string label(const Op& op) { return concat("^", number(labels_, &op)); }

  std::string name(const Value* value) {
    if (!value->is_constant()) return concat("%", number(values_, value));
    if (!value->type.is_float()) return ws::to_string(value->integer());
    std::array<char, 32> digits{};
    return {digits.data(), std::to_chars(digits.begin(), digits.end(), value->real).ptr};
  }

  std::string declare(const Values& values) {
    return comma_separated(
        values, [&](const Value* value) { return name(value) + ": " + to_string(value->type); });
  }

  std::string attributes(const Op& op) {
    const Attributes& given = op.attributes;
    if (op.opcode == Opcode::Math) return concat(".", info(op.imm<MathFunction>()).name);
    if (op.opcode == Opcode::Libdevice) return concat(".", given.symbol);
    if (given.callee) return concat(" @", given.callee->name());
    if (const Allocation* allocation = given.allocation.get()) {
      const char* space = std::array{"shared", "dynamic", "constant", "local",
                                     "stack"}[static_cast<int>(allocation->space)];
      return concat(" ", space, number(allocations_, allocation), "[", allocation->bytes(), "]");
    }
    if (!given.pattern.empty())
      return concat("<", comma_separated(given.pattern, [](int at) { return concat(at); }), ">");
    return given.imm != 0 ? concat(".", given.imm) : "";
  }

  void print(const Region& region, size_t depth) {
    out_ << " {\n";
    for (const Op* op : region.ops) print(*op, depth + 1);
    out_ << std::string(2 * depth, ' ') << "}";
  }

  void print(const Op& op, size_t depth) {
    out_ << std::string(2 * depth, ' ');
    if (!op.results.empty()) out_ << declare(op.results) << " = ";
    out_ << info(op.opcode).name << attributes(op);
    if (op.target || !op.regions.empty()) out_ << " " << label(op.target ? *op.target : op);
    if (!op.operands.empty())
      out_ << " " << comma_separated(op.operands, [&](const Value* value) { return name(value); });
    for (const Region* region : op.regions) {
      if (region != op.regions.front()) out_ << " else";
      if (!region->parameters.empty()) out_ << " as (" << declare(region->parameters) << ")";
      print(*region, depth);
    }
    out_ << "\n";
  }

  std::ostringstream out_;
  std::unordered_map<const Value*, size_t> values_;
  std::unordered_map<const Op*, size_t> labels_;
  std::unordered_map<const Allocation*, size_t> allocations_;
};

} // namespace

std::string to_string(Type type) {
  const std::string element(type.is_pointer ? "pointer" : name_of(type.dtype));
  return type.is_vector() ? concat(element, "x", int{type.lanes}) : element;
}

std::string print(const Function& function) { return Printer().print(function); }

} // namespace ws::ir
