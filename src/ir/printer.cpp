#include "ir/printer.h"

#include "ir/access.h"
#include "ir/spelling.h"
#include "support/text.h"

#include <charconv>
#include <iomanip>
#include <unordered_map>

namespace ws::ir {
namespace {

std::string function_name(const Function& function) {
  const std::string& name = function.name();
  return name.find_first_of(" ()[]{}<>,:=\"") == std::string::npos ? name
                                                                   : concat(std::quoted(name));
}

std::string number_text(const Value& constant) {
  if (!constant.type.is_float()) return ws::to_string(constant.integer());
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), constant.real).ptr};
}

std::string mnemonic(const Op& op) {
  const std::span<const std::string_view> names = imm_names(op.opcode);
  const std::string imm = op.imm<size_t>() < names.size() ? std::string(names[op.imm()])
                          : op.imm() != 0                 ? concat(op.imm())
                                                          : "";
  return concat(info(op.opcode).name, imm.empty() ? "" : ".", imm);
}

class Printer {
public:
  std::string print(const Function& function) {
    out_ << "function " << function_name(function) << "(" << declare(function.parameters()) << ") "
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

  std::string name(const Value* value, const Value* previous = nullptr) {
    if (!value->is_constant()) return concat("%", number(values_, value));
    if (value->type.is_bool()) return value->is(1) ? "true" : "false";
    return value->type == implied_type(previous)
               ? number_text(*value)
               : concat(to_string(value->type), "(", number_text(*value), ")");
  }

  std::string declare(const Values& values) {
    return comma_separated(
        values, [&](const Value* value) { return name(value) + ": " + to_string(value->type); });
  }

  void print_attributes(const Attributes& given) {
    if (given.callee) out_ << " " << function_name(*given.callee);
    if (const Allocation* memory = given.allocation.get())
      out_ << " " << space_names.at(static_cast<size_t>(memory->space))
           << number(allocations_, memory) << "[" << memory->count << " x " << memory->element_bytes
           << "]" << (memory->zeroed ? " zeroed" : "");
    if (!given.pattern.empty())
      out_ << "<" << comma_separated(given.pattern, [](int at) { return concat(at); }) << ">";
  }

  void print_operands(std::span<Value* const> operands, std::string_view first_separator) {
    const Value* previous = nullptr;
    for (const Value* operand : operands) {
      out_ << (previous ? ", " : first_separator) << name(operand, previous);
      previous = operand;
    }
  }

  void print_access(const Op& op) {
    const Access access = Access::of(op);
    const auto axis_text = [&](const Axis& axis) {
      return concat(name(axis.index), " of ", name(axis.extent), " by ", name(axis.stride));
    };
    out_ << " " << name(access.pointer);
    if (!access.axes.empty()) out_ << "[" << comma_separated(access.axes, axis_text) << "]";
    if (op.attributes.proof == BoundsProof::AllLanes) out_ << " in_bounds";
    if (op.attributes.proof == BoundsProof::ActiveLanes) out_ << " in_bounds_if_active";
    if (op.attributes.is_private) out_ << " private";
    if (!access.lane->is(0)) out_ << " lane " << name(access.lane, access.lane);
    print_operands(std::span(op.operands).subspan(2 + 3 * access.axes.size()), ", ");
  }

  void print(const Region& region, size_t depth) {
    out_ << " {\n";
    for (const Op* op : region.ops) print(*op, depth + 1);
    out_ << std::string(2 * depth, ' ') << "}";
  }

  void print(const Op& op, size_t depth) {
    out_ << std::string(2 * depth, ' ');
    if (!op.results.empty()) out_ << declare(op.results) << " = ";
    out_ << mnemonic(op);
    print_attributes(op.attributes);
    if (op.target || !op.regions.empty()) out_ << " " << label(op.target ? *op.target : op);
    if (is_access(op)) print_access(op);
    else print_operands(op.operands, " ");
    if (!op.attributes.symbol.empty()) out_ << " " << std::quoted(op.attributes.symbol);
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
