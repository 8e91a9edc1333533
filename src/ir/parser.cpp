#include "ir/parser.h"

#include "ir/builder.h"
#include "ir/ranges.h"
#include "ir/spelling.h"
#include "ir/tokens.h"
#include "support/text.h"

#include <charconv>
#include <iomanip>

namespace ws::ir {
namespace {

template <typename Number> std::optional<Number> as_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return end == text.end() && error == std::errc() ? std::optional(number) : std::nullopt;
}

std::optional<Type> as_type(std::string_view text) {
  const size_t cross = text.rfind('x');
  const int lanes =
      cross == std::string_view::npos ? 1 : as_number<uint8_t>(text.substr(cross + 1)).value_or(1);
  if (lanes > 1) text = text.substr(0, cross);
  if (text == "pointer") return Type::pointer().with_lanes(lanes);
  const std::optional<DType> dtype = find_dtype(text);
  return dtype ? std::optional(Type(*dtype).with_lanes(lanes)) : std::nullopt;
}

std::string unquoted(std::string_view token) {
  if (!token.starts_with('"')) return std::string(token);
  std::string text;
  std::istringstream(std::string(token)) >> std::quoted(text);
  return text;
}

/// The functions of a module, which may be called before they are defined.
struct Functions {
  std::map<std::string, FunctionPtr> by_name;

  Function& named(const std::string& name) {
    FunctionPtr& function = by_name[name];
    if (!function) function = std::make_unique<Function>(name);
    return *function;
  }
};

class FunctionParser {
public:
  FunctionParser(Tokens& in, Function& function, Functions& functions)
      : in_(in), function_(function), functions_(functions), b_(function) {}

  void parse() {
    in_.expect("(");
    for (const auto& [name, type] : declarations(")"))
      values_[name] = function_.add_parameter(b_.region(), type);
    labels_[in_.take()] = &function_.root();
    parse_region();
  }

private:
  using Declarations = std::vector<std::pair<std::string_view, Type>>;

  template <typename Item> void list(std::string_view end, const Item& item) {
    for (bool is_first = true; !in_.accept(end); is_first = false) {
      if (!is_first) in_.expect(",");
      item();
    }
  }

  template <typename Found> Found required(std::optional<Found> found, std::string_view what) {
    if (!found) in_.fail(concat("expected ", what, ", not '", in_.peek(), "'"));
    in_.take();
    return *found;
  }

  template <typename Named> Named* find(const std::map<std::string_view, Named*>& known) {
    const auto found = known.find(in_.peek());
    if (found == known.end()) in_.fail(concat(in_.peek(), " is not defined"));
    in_.take();
    return found->second;
  }

  int64_t integer() { return required(as_number<int64_t>(in_.peek()), "a number"); }

  Declarations declarations(std::string_view end) {
    Declarations all;
    list(end, [&] {
      const std::string_view name = in_.take();
      in_.expect(":");
      all.emplace_back(name, required(as_type(in_.peek()), "a type"));
    });
    return all;
  }

  Value* constant(Type type) {
    const std::string_view text = in_.peek();
    if (type.is_float()) return function_.real(type, required(as_number<double>(text), "a number"));
    if (text.starts_with('-')) return function_.integer(type, integer());
    return function_.integer(type, required(as_number<uint64_t>(text), "a value"));
  }

  Value* operand(const Value* previous = nullptr) {
    if (in_.peek().starts_with('%')) return find(values_);
    if (in_.peek() == "true" || in_.peek() == "false") return b_.boolean(in_.take() == "true");
    const std::optional<Type> type = as_type(in_.peek());
    if (!type) return constant(implied_type(previous));
    in_.take();
    in_.expect("(");
    Value* value = constant(*type);
    in_.expect(")");
    return value;
  }

  bool has_operand() const {
    const std::string_view next = in_.peek();
    return next != "\n" && next != "{" && next != "as" && !next.starts_with('"');
  }

  Values operands() {
    Values all;
    while (all.empty() ? has_operand() : in_.accept(","))
      all.push_back(operand(all.empty() ? nullptr : all.back()));
    return all;
  }

  /// `%pointer[%index of %extent by %stride, ...] in_bounds lane %lane, %values...`
  Values access_operands(Attributes& attributes) {
    Values all{operand(), b_.uint32(0)};
    if (in_.accept("["))
      list("]", [&] {
        all.push_back(operand());
        for (const std::string_view word : {"of", "by"}) in_.expect(word), all.push_back(operand());
      });
    if (in_.accept("in_bounds")) attributes.proof = BoundsProof::AllLanes;
    else if (in_.accept("in_bounds_if_active")) attributes.proof = BoundsProof::ActiveLanes;
    attributes.is_private = in_.accept("private");
    if (in_.accept("lane")) all[1] = operand(all[1]);
    if (in_.accept(",")) std::ranges::copy(operands(), std::back_inserter(all));
    return all;
  }

  /// `shared0[count x element_bytes] zeroed`. The first mention of a name decides.
  std::shared_ptr<const Allocation> allocation() {
    const std::string_view name = in_.take();
    const auto* space = std::ranges::find_if(
        space_names, [&](std::string_view prefix) { return name.starts_with(prefix); });
    if (space == space_names.end()) in_.fail(concat(name, " is no kind of memory"));
    Allocation memory{static_cast<Allocation::Space>(space - space_names.begin()), 0};
    in_.expect("[");
    memory.count = integer();
    in_.expect("x");
    memory.element_bytes = integer();
    in_.expect("]");
    memory.zeroed = in_.accept("zeroed");
    return allocations_.try_emplace(name, std::make_shared<Allocation>(memory)).first->second;
  }

  /// `Name` or `Name.imm`.
  std::pair<Opcode, int64_t> mnemonic() {
    const std::string_view word = in_.peek();
    const std::string_view name = word.substr(0, word.find('.'));
    const auto* entry = std::ranges::find(opcode_table, name, &OpcodeInfo::name);
    if (entry == opcode_table.end()) in_.fail(concat("there is no op named '", name, "'"));
    const auto opcode = static_cast<Opcode>(entry - opcode_table.begin());
    if (name == word) return in_.take(), std::pair(opcode, int64_t{0});
    const std::string_view imm = word.substr(name.size() + 1);
    const std::span<const std::string_view> names = imm_names(opcode);
    const auto named = std::ranges::find(names, imm);
    return {opcode, required<int64_t>(named == names.end() ? as_number<int64_t>(imm)
                                                           : std::optional(named - names.begin()),
                                      "a known kind of this op")};
  }

  void parse_region() {
    in_.expect("{");
    for (in_.skip_empty_lines(); !in_.accept("}"); in_.skip_empty_lines()) parse_op();
  }

  void parse_op() {
    const Declarations results = in_.peek().starts_with('%') ? declarations("=") : Declarations();
    const auto [opcode, imm] = mnemonic();
    if (opcode == Opcode::Exit) parse_exit();
    else if (info(opcode).traits.has_any(trait::branches)) parse_structured(opcode, imm, results);
    else parse_plain(opcode, {.imm = imm}, results);
    in_.expect("\n");
  }

  void parse_exit() {
    Op& target = *find(labels_);
    Values given = operands();
    if (!target.exits.empty() && given.size() != target.results.size())
      in_.fail("this gives another number of results than an earlier Exit");
    b_.exit(target, std::move(given));
  }

  void parse_structured(Opcode opcode, int64_t hint, const Declarations& results) {
    const std::string_view label = in_.take();
    Op& op = *(labels_[label] = b_.open(opcode, operands(), static_cast<Hint>(hint)));
    if (in_.accept("as")) in_.expect("("), name_values(declarations(")"), op.body().parameters);
    for (Region* region : op.regions) {
      if (region != op.regions.front()) in_.expect("else");
      b_.inside(*region, [&] { parse_region(); });
    }
    name_values(results, op.results);
  }

  void name_values(const Declarations& declared, const Values& values) {
    const auto fits = [](const auto& declaration, const Value* value) {
      return declaration.second == value->type;
    };
    if (!std::ranges::equal(declared, values, fits))
      in_.fail("the types that are declared are not those that are given");
    for (size_t at = 0; at < values.size(); ++at) values_[declared[at].first] = values[at];
  }

  void parse_plain(Opcode opcode, Attributes attributes, const Declarations& results) {
    if (opcode == Opcode::Address) attributes.allocation = allocation();
    if (opcode == Opcode::Call) attributes.callee = &functions_.named(unquoted(in_.take()));
    if (in_.accept("<"))
      list(">", [&] { attributes.pattern.push_back(static_cast<int>(integer())); });
    Values given = is_access_opcode(opcode) ? access_operands(attributes) : operands();
    if (in_.peek().starts_with('"')) attributes.symbol = unquoted(in_.take());
    if (const int count = info(opcode).operands; count >= 0 && count != std::ssize(given))
      in_.fail(concat(info(opcode).name, " takes ", counted(count, "operand", "operands")));

    Op& op = *b_.append(opcode, std::move(given), std::move(attributes));
    for (const auto& [name, type] : results) {
      Value* result = values_[name] = function_.add_result(op, type);
      if (op.is_pure() && type.is_integral())
        result->range = result_range(opcode, type, op.operands, op.imm());
    }
  }

  Tokens& in_;
  Function& function_;
  Functions& functions_;
  Builder b_;
  std::map<std::string_view, Value*> values_;
  std::map<std::string_view, Op*> labels_;
  std::map<std::string_view, std::shared_ptr<const Allocation>> allocations_;
};

} // namespace

Module parse(std::string_view text) {
  Tokens in(text);
  Functions functions;
  const Function* kernel = nullptr;
  for (in.skip_empty_lines(); !kernel || !in.peek().empty(); in.skip_empty_lines()) {
    in.expect("function");
    Function& function = functions.named(unquoted(in.take()));
    if (function.root().body().is_terminated()) in.fail(function.name() + " is defined twice");
    FunctionParser(in, function, functions).parse();
    if (!kernel) kernel = &function;
  }
  Module module;
  for (auto& [name, function] : functions.by_name) {
    if (function->root().body().ops.empty()) in.fail(name + " has no body");
    (function.get() == kernel ? module.kernel : module.callees.emplace_back()) =
        std::move(function);
  }
  return module;
}

} // namespace ws::ir
