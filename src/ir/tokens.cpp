#include "ir/tokens.h"

#include "support/text.h"

#include <algorithm>
#include <stdexcept>

namespace ws::ir {
namespace {

size_t length_of_token(std::string_view text) {
  if (text.starts_with('"')) {
    size_t at = 1;
    while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
    return at + 1;
  }
  return std::max<size_t>(1, text.find_first_of(" \t\r\n()[]{}<>,:=\""));
}

std::string shown(std::string_view token) {
  return token.empty()   ? "the end"
         : token == "\n" ? "the end of the line"
                         : concat("'", token, "'");
}

} // namespace

void Tokens::advance() {
  line_ += token_ == "\n" ? 1 : 0;
  const auto skip_to = [&](size_t at) { rest_.remove_prefix(std::min(at, rest_.size())); };
  skip_to(rest_.find_first_not_of(" \t\r"));
  if (rest_.starts_with("//")) skip_to(rest_.find('\n'));
  token_ = rest_.substr(0, length_of_token(rest_));
  skip_to(token_.size());
}

std::string_view Tokens::take() {
  const std::string_view taken = token_;
  if (taken.empty() || taken == "\n") fail(concat(shown(taken), " comes too soon"));
  advance();
  return taken;
}

bool Tokens::accept(std::string_view wanted) {
  if (token_ != wanted) return false;
  advance();
  return true;
}

void Tokens::expect(std::string_view wanted) {
  if (!accept(wanted)) fail(concat("expected ", shown(wanted), ", not ", shown(token_)));
}

void Tokens::skip_empty_lines() {
  while (accept("\n")) {
  }
}

void Tokens::fail(const std::string& problem) const {
  throw std::invalid_argument(concat("line ", line_, " of the IR: ", problem));
}

} // namespace ws::ir
