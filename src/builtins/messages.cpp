// `print`, `breakpoint`, and the text of exceptions.

#include "builtins/messages.h"

#include "abi/cpu_entry.h"
#include "builtins/builtin.h"
#include "support/text.h"

namespace ws::builtins {
namespace {

struct Composition {
  const Context& context;
  Message message = {};
  ir::Values values = {};

  void add_all(const std::vector<Value>& items, const char* separator, const char* quote) {
    for (const Value& item : items) {
      if (&item != &items.front()) message.pieces.emplace_back(separator);
      add(item, quote);
    }
  }

  void add(const Value& item, const char* quote) {
    if (const auto* number = item.as<Scalar>()) {
      DType dtype = Context::working_dtype(number->type, number->is_constant);
      if (is_half(dtype)) dtype = DType::Float32;
      message.pieces.emplace_back(dtype);
      for (ir::Value* part : parts_of(context.b, *number, dtype)) values.push_back(part);
    } else if (const auto* text = item.as_static<std::string>()) {
      message.pieces.emplace_back(concat(quote, *text, quote));
    } else if (const auto* tuple = item.as<Tuple>()) {
      message.pieces.emplace_back("(");
      add_all(tuple->elements, ", ", "'");
      message.pieces.emplace_back(tuple->elements.size() == 1 ? ",)" : ")");
    } else if (item.as<None>()) {
      message.pieces.emplace_back("None");
    } else {
      context.fail(concat("a kernel cannot print ", describe(item)),
                   "Print numbers, strings and tuples of them; index an array first.");
    }
  }

  ir::Attributes attributes() const { return {.message = std::make_shared<Message>(message)}; }
};

Value print(const Context& context, const Arguments& arguments) {
  Composition line{context};
  line.message.has_fixed_decimals = context.rules.prints_fixed_decimals();
  line.add_all(arguments, " ", "");
  line.message.pieces.emplace_back("\n");
  context.b.append(ir::Opcode::Print, line.values, line.attributes());
  return None{};
}

} // namespace

void emit_raise(const Context& context, int64_t exception, const std::string& name,
                const Arguments& arguments) {
  Composition text{context};
  text.message.exception = exception;
  text.message.exception_name = name;
  text.add_all(arguments, " ", "");
  const size_t limit = FaultRecord{}.values.size();
  if (text.values.size() > limit)
    context.fail(concat("an exception can hold at most ", limit, " numbers"), "Print the rest.");

  ir::Builder& b = context.b;
  ir::Attributes attributes = text.attributes();
  attributes.imm = static_cast<int64_t>(FaultKind::Raise);
  text.values.insert(text.values.begin(), {b.boolean(false), b.uint32(0)});
  b.append(ir::Opcode::Check, text.values, std::move(attributes));
  b.append(ir::Opcode::Unreachable);
}

void add_messages(BuiltinTable& table) {
  table.push_back({"builtins",
                   "print",
                   {},
                   "Prints numbers, strings and tuples on one line, once the launch has ended.",
                   print,
                   Builtin::Form::Variadic});
  table.push_back({"builtins",
                   "breakpoint",
                   {},
                   "On the CPU, enters Python's debugger in this thread.",
                   [](const Context& context, const Arguments& /*arguments*/) -> Value {
                     context.note_breakpoint();
                     return None{};
                   }});
}

} // namespace ws::builtins
