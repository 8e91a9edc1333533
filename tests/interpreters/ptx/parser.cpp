// Reads a PTX module, once for each of its entries, so that each has only its own memory.

#include "interpreters/ptx/names.h"

#include <cstring>
#include <utility>

namespace interpreter::ptx {
namespace {

constexpr u64 registers_in_a_block = 65536;
constexpr u64 max_registers_in_a_thread = 255;

/// Functions have fixed places for their parameters, so none may be recursive.
struct Function {
  u32 start = 0;
  Register return_address; ///< 0 while it is not running.
  std::vector<Variable> parameters;
  std::vector<Variable> results;
};

struct Call {
  u32 at;
  std::string_view callee;
  std::vector<Variable> arguments;
  std::vector<Variable> results;
};

Step copy_between(const std::vector<Variable>& to, const std::vector<Variable>& from) {
  if (to.size() != from.size()) refuse("a call has the wrong number of parameters");
  return [=](Warp& warp, u32 lanes) {
    for_each_lane(lanes, [&](u32 lane) {
      std::byte* frame = warp.frame_of(lane).data();
      for (size_t at = 0; at < to.size(); ++at)
        std::memcpy(frame + to[at].address, frame + from[at].address,
                    std::min(to[at].bytes, from[at].bytes));
    });
  };
}

class Parser {
public:
  Parser(Tokens tokens, Program& program, u32 max_registers)
      : tokens_(std::move(tokens)), program_(program), names_(tokens_, program),
        default_registers_(max_registers) {}

  void read_module() {
    for (bool is_extern = false; !tokens_.at_end();) {
      const std::string_view directive = tokens_.next();
      if (directive == ".entry" || directive == ".func") read_function(directive == ".entry");
      else if (directive == ".global") names_.declare_variable(Space::Global, is_extern);
      else if (directive == ".const") names_.declare_variable(Space::Constant, is_extern);
      else if (directive == ".shared") names_.declare_variable(Space::Shared, is_extern);
      else read_setting(directive);
      is_extern = directive == ".extern";
    }
    for (const Call& call : calls_) link(call);
    program_.static_shared_bytes = round_up(program_.static_shared_bytes, 16);
    check_limits();
  }

private:
  u32 here() const { return static_cast<u32>(program_.instructions.size()); }

  void read_setting(std::string_view directive) {
    if (directive == ".version") {
      version_ = std::stod(std::string(tokens_.next()));
    } else if (directive == ".target") {
      program_.architecture = tokens_.next();
      while (tokens_.accept(",")) tokens_.next();
    } else if (directive == ".address_size") {
      tokens_.expect("64");
    } else if (directive != ".visible" && directive != ".weak" && directive != ".extern" &&
               directive != ";") {
      refuse("unknown directive " + std::string(directive));
    }
  }

  void check_limits() {
    const u64 max_parameter_bytes = version_ >= 8.1 ? 32764 : 4352;
    if (program_.parameter_bytes > max_parameter_bytes)
      refuse("the parameters take more than " + std::to_string(max_parameter_bytes) + " bytes");
    if (program_.static_shared_bytes > 49152) refuse("there is too much static shared memory");
    // Only ptxas knows how many registers the code takes, so this assumes the most that it might.
    u64 registers = std::min<u64>(program_.register_count, max_registers_in_a_thread);
    if (declared_registers_ > 0) registers = std::min(registers, declared_registers_);
    else if (is_block_bounded_) return;
    else if (default_registers_ > 0) registers = std::min(registers, default_registers_);
    // Each of a multiprocessor's four parts holds whole warps, in units of 8 registers a thread.
    const u64 warps = registers_in_a_block / 4 / (round_up(registers, 8) * warp_size);
    program_.max_threads = std::min(program_.max_threads, 4 * warps * warp_size);
  }

  std::vector<Variable> declare_parameters(Space space) {
    std::vector<Variable> all;
    if (!tokens_.accept("(")) return all;
    for (; !tokens_.accept(")"); tokens_.accept(",")) {
      tokens_.expect(".param");
      all.push_back(names_.declare_variable(space));
    }
    return all;
  }

  void skip_function() {
    tokens_.skip_past("{");
    for (int depth = 1; depth > 0;) {
      const std::string_view token = tokens_.next();
      depth += (token == "{" ? 1 : 0) - (token == "}" ? 1 : 0);
    }
  }

  void read_function(bool is_entry) {
    if (is_entry && tokens_.peek() != program_.name) return skip_function();
    names_.open_scope();
    Function function{here(), names_.new_register(32), {}, declare_parameters(Space::Frame)};
    const std::string_view name = tokens_.next();
    function.parameters = declare_parameters(is_entry ? Space::Parameter : Space::Frame);
    while (tokens_.peek().starts_with('.')) read_tuning_directive();
    if (tokens_.accept("{")) {
      read_body(is_entry ? nullptr : &function);
      functions_[name] = function;
    }
    names_.close_scope();
    if (!is_entry) return;
    program_.entry = function.start;
    for (const Variable& parameter : function.parameters)
      program_.parameters.push_back({parameter.address, parameter.bytes});
  }

  void read_tuning_directive() {
    const std::string_view directive = tokens_.next();
    if (directive == ".noreturn") return;
    Dim3 numbers{1, 1, 1};
    size_t count = 0;
    do numbers.at(count++) = static_cast<u32>(names_.number());
    while (tokens_.accept(","));
    if (directive == ".maxnreg") {
      declared_registers_ = numbers[0];
    } else if (directive == ".maxntid" || directive == ".reqntid") {
      is_block_bounded_ = true;
      program_.max_threads = volume(numbers);
      if (directive == ".reqntid") program_.required_block = numbers;
    } else if (directive != ".minnctapersm" && directive != ".maxclusterrank") {
      refuse("unknown directive " + std::string(directive));
    }
  }

  void read_body(const Function* function) {
    for (int depth = 1; depth > 0;) {
      if (tokens_.accept("{")) ++depth, names_.open_scope();
      else if (tokens_.accept("}")) --depth > 0 ? names_.close_scope() : void();
      else if (tokens_.accept(".reg")) names_.declare_registers();
      else if (tokens_.accept(".local")) names_.declare_variable(Space::Local);
      else if (tokens_.accept(".shared")) names_.declare_variable(Space::Shared);
      else if (tokens_.accept(".param")) names_.declare_variable(Space::Frame);
      else if (tokens_.accept(".pragma")) tokens_.skip_past(";");
      else if (tokens_.peek(1) == ":") read_label();
      else if (!tokens_.accept(";")) read_instruction(function);
    }
    program_.instructions.push_back(
        {.step = [](Warp&, u32) { refuse("control reaches the end of a function"); }});
    resolve_branches();
  }

  void read_label() {
    const std::string_view label = tokens_.next();
    tokens_.expect(":");
    if (!labels_.emplace(label, here()).second) refuse(std::string(label) + " is defined twice");
    if (!tokens_.accept(".branchtargets")) return;
    do tables_[label].push_back(tokens_.next());
    while (tokens_.accept(","));
  }

  void resolve_branches() {
    for (const auto& [at, label] : std::exchange(branches_, {}))
      for (const std::string_view target :
           tables_.contains(label) ? tables_[label] : std::vector{label}) {
        if (!labels_.contains(target)) refuse(std::string(target) + " is undefined");
        program_.instructions[at].targets.push_back(labels_[target]);
      }
    labels_.clear();
    tables_.clear();
  }

  void read_instruction(const Function* function) {
    const size_t first = tokens_.position;
    tokens_.skip_past(";");
    const std::string text = tokens_.text_from(first);
    tokens_.position = first;
    try {
      const std::optional<Operand> guard =
          tokens_.accept("@") ? std::optional(names_.operand({})) : std::nullopt;
      const u32 at = here();
      add_instruction(statement_named(tokens_.next()), function);
      tokens_.expect(";");
      for (Instruction& added : std::span(program_.instructions).subspan(at)) {
        added.text = text;
        if (guard) added.guard = guard->parts.front(), added.is_guard_negated = guard->is_negated;
      }
    } catch (const Fault& fault) {
      throw fault.at(", at `" + text + "`");
    }
  }

  static Statement statement_named(std::string_view opcode) {
    Statement statement{opcode.substr(0, opcode.find('.'))};
    for (opcode.remove_prefix(statement.name.size()); !opcode.empty();) {
      const std::string_view part = opcode.substr(1, opcode.find('.', 1) - 1);
      if (const std::optional<Type> type = Type::named(part)) statement.types.push_back(*type);
      else if (part != "uni" || statement.name == "vote") statement.modifiers.push_back(part);
      opcode.remove_prefix(part.size() + 1);
    }
    return statement;
  }

  void add_instruction(Statement statement, const Function* function) {
    using enum Instruction::Kind;
    std::vector<Instruction>& all = program_.instructions;
    if (statement.name == "call") return add_call();
    if (statement.name == "ret")
      return all.push_back(function
                               ? Instruction{.kind = Return, .selector = function->return_address}
                               : Instruction{Exit});
    if (statement.name == "bra" || statement.name == "brx") {
      Instruction branch{Branch};
      if (statement.name == "brx")
        branch.selector = names_.operand({}).parts[0], tokens_.expect(",");
      branches_.emplace_back(here(), tokens_.next());
      return all.push_back(branch);
    }
    if (statement.name == "mov" && tokens_.peek(2).starts_with("%clock")) return add_clock_read();
    const bool converts = statement.name == "cvt" || statement.name == "set";
    const Type type = statement.types.empty() ? Type{} : statement.type(converts ? 1 : 0);
    for (; tokens_.peek() != ";"; tokens_.accept(","))
      statement.operands.push_back(names_.operand(type));
    all.push_back(decode(std::move(statement)));
  }

  /// Time passes quickly, so that loops which wait on the clock end soon.
  void add_clock_read() {
    const Register result = names_.operand({}).parts[0];
    tokens_.position += 2;
    program_.instructions.push_back({.step = [result](Warp& warp, u32 lanes) {
      warp.clock += 100'000;
      for_each_lane(lanes, [&](u32 lane) { warp.set(result, lane, warp.clock); });
    }});
  }

  std::vector<Variable> passed_variables() {
    std::vector<Variable> all;
    if (tokens_.accept("("))
      for (; !tokens_.accept(")"); tokens_.accept(","))
        all.push_back(names_.variable(tokens_.next()));
    return all;
  }

  /// A call is a branch, and then a step that takes the results. `link` fills in both.
  void add_call() {
    Call call{here(), "", {}, passed_variables()};
    tokens_.accept(",");
    call.callee = tokens_.next();
    tokens_.accept(",");
    call.arguments = passed_variables();
    calls_.push_back(call);
    program_.instructions.push_back({Instruction::Kind::Branch});
    program_.instructions.emplace_back();
  }

  void link(const Call& call) {
    if (!functions_.contains(call.callee)) refuse(std::string(call.callee) + " is undefined");
    const Function& callee = functions_[call.callee];
    program_.return_addresses.push_back(callee.return_address);
    Instruction& branch = program_.instructions[call.at];
    branch.targets = {callee.start};
    branch.step = [pass = copy_between(callee.parameters, call.arguments),
                   link = callee.return_address, after = call.at + 1](Warp& warp, u32 lanes) {
      pass(warp, lanes);
      for_each_lane(lanes, [&](u32 lane) {
        if (std::exchange(warp[link][lane], after) != 0) refuse("recursion is not interpreted");
      });
    };
    program_.instructions[call.at + 1].step = copy_between(call.results, callee.results);
  }

  Tokens tokens_;
  Program& program_;
  Names names_;
  double version_ = 0;
  u64 default_registers_;
  u64 declared_registers_ = 0;
  bool is_block_bounded_ = false;
  std::map<std::string_view, Function> functions_;
  std::vector<Call> calls_;
  // These three are of the function that is being read.
  std::map<std::string_view, u32> labels_;
  std::map<std::string_view, std::vector<std::string_view>> tables_;
  std::vector<std::pair<u32, std::string_view>> branches_;
};

} // namespace
} // namespace interpreter::ptx

namespace interpreter {

Kernels load_ptx(std::string_view text, Memory& memory, u32 max_registers) {
  const ptx::Tokens tokens(text);
  if (tokens.peek() != ".version") refuse("this is not PTX");
  Kernels kernels;
  for (size_t at = 0; !tokens.peek(at).empty(); ++at) {
    if (tokens.peek(at) != ".entry") continue;
    auto program = std::make_unique<ptx::Program>();
    program->name = tokens.peek(at + 1);
    program->memory = &memory;
    ptx::Parser(tokens, *program, max_registers).read_module();
    kernels.push_back(std::move(program));
  }
  return kernels;
}

} // namespace interpreter
