// The frontend on hand-built trees, with no Python.

#include "builtins/builtin.h"
#include "frontend/frontend.h"
#include "ir/printer.h"
#include "ir/verifier.h"

#include <gmock/gmock.h>

namespace ws::frontend {
namespace {

using syntax::Expression;
using syntax::Statement;
using testing::HasSubstr;
using testing::Not;

struct Globals final : Namespace {
  std::string describe() const override { return "the test's globals"; }

  std::optional<Captured> lookup(const std::string& name) const override {
    if (name == "HALF") return Number{0.5};
    if (const auto* builtin = builtins::find_builtin("builtins", name))
      return builtins::Value{builtins::Static{builtin}};
    return std::nullopt;
  }
};

Expression name(const std::string& text) { return {.kind = Expression::Kind::Name, .name = text}; }
Expression integer(Int128 value) { return {.constant = Number{value}}; }
Expression item(const Expression& index) {
  return {.kind = Expression::Kind::Subscript, .operands = {name("a"), index}};
}
Statement assign(const Expression& target, const Expression& value) {
  return {Statement::Kind::Assign, {}, value, {target}};
}

/// Lowers `def kernel(a): body` for a float32 array.
std::string lower(Dialect dialect, const syntax::Block& body) {
  SourceFunction kernel;
  kernel.tree = std::make_shared<syntax::Function>(syntax::Function{"kernel", {}, {"a"}, body});
  kernel.names = std::make_shared<Globals>();
  kernel.dialect = dialect;
  const ir::Module module = lower_kernel(
      kernel, {{{ArgumentType::Kind::Array, DType::Float32, false, 1, Layout::RowMajor, true}}});
  verify(*module.kernel, ir::Stage::Source);
  return print(*module.kernel);
}

TEST(Frontend, TypesALoopVariableByTheDialect) {
  // total = HALF; for i in range(9): total += a[i]; a[0] = total
  const Expression range{.kind = Expression::Kind::Call, .operands = {name("range"), integer(9)}};
  const Statement add{Statement::Kind::Update, {}, item(name("i")), {name("total")}};
  const syntax::Block body{assign(name("total"), name("HALF")),
                           {Statement::Kind::For, {}, range, {name("i")}, {add}},
                           assign(item(integer(0)), name("total"))};
  EXPECT_THAT(lower(Dialect::Jax, body), Not(HasSubstr("float64")));
  EXPECT_THAT(lower(Dialect::Numba, body), HasSubstr("float64 = Add"));
}

TEST(Frontend, QuotesTheLineOfAnError) {
  const auto source = std::make_shared<Source>(
      Source{"k.py", "kernel", 6, {"def kernel(a):\n", "\ta[0] = é + nope\r\n"}});
  Expression unknown = name("nope");
  unknown.location = std::make_shared<SourceSpan>(SourceSpan{source, 7, 13, 17});
  EXPECT_THAT([&] { lower(Dialect::Jax, {assign(item(integer(0)), unknown)}); },
              testing::ThrowsMessage<CompileError>(HasSubstr("the name 'nope' is not defined\n"
                                                             "  File \"k.py\", line 7, in kernel\n"
                                                             "    a[0] = é + nope\n"
                                                             "               ^^^^\n")));
}

TEST(Builtins, AreUniqueAndDocumented) {
  for (const builtins::Builtin& entry : builtins::builtin_table()) {
    EXPECT_EQ(builtins::find_builtin(entry.module, entry.name), &entry) << entry.name;
    EXPECT_THAT(entry.doc, testing::EndsWith(".")) << entry.name;
  }
}

} // namespace
} // namespace ws::frontend
