#include "interpreters/ptx/tokens.h"

#include "interpreters/fault.h"

#include <algorithm>

namespace interpreter::ptx {
namespace {

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$' || c == '%' ||
         c == '.';
}

size_t length_through(std::string_view text, std::string_view end, size_t from = 0) {
  const size_t found = text.find(end, from);
  return found == std::string_view::npos ? text.size() : found + end.size();
}

/// How much of the start of `text` is no token.
size_t ignored_length(std::string_view text) {
  const auto starts_with_word = [&](std::string_view word) {
    return text.starts_with(word) && text.size() > word.size() &&
           !is_word_character(text[word.size()]);
  };
  if (std::isspace(static_cast<unsigned char>(text[0])) != 0) return 1;
  if (text.starts_with("/*")) return length_through(text, "*/");
  if (text.starts_with("//") || starts_with_word(".loc") || starts_with_word(".file"))
    return length_through(text, "\n");
  return starts_with_word(".section") ? length_through(text, "}") : 0;
}

size_t token_length(std::string_view text) {
  if (text[0] == '"') return length_through(text, "\"", 1);
  if (!is_word_character(text[0])) return 1;
  size_t length = 1;
  // Directives need no space between them, as in `.reg.b32`.
  while (length < text.size() && !(text[0] == '.' && text[length] == '.')) {
    if (text.substr(length).starts_with("::")) length += 2;
    else if (is_word_character(text[length])) ++length;
    else break;
  }
  return length;
}

} // namespace

Tokens::Tokens(std::string_view text) {
  while (!text.empty()) {
    size_t length = ignored_length(text);
    if (length == 0) length = tokens_.emplace_back(text.substr(0, token_length(text))).size();
    text.remove_prefix(length);
  }
}

std::string_view Tokens::peek(size_t ahead) const {
  return position + ahead < tokens_.size() ? tokens_[position + ahead] : "";
}

std::string_view Tokens::next() {
  if (at_end()) refuse("the PTX ends too early");
  return tokens_[position++];
}

bool Tokens::accept(std::string_view token) {
  if (peek() != token) return false;
  ++position;
  return true;
}

void Tokens::expect(std::string_view token) {
  if (!accept(token))
    refuse("expected `" + std::string(token) + "`, not `" + std::string(peek()) + "`");
}

void Tokens::skip_past(std::string_view token) {
  while (next() != token) {
  }
}

std::string Tokens::text_from(size_t first) const {
  std::string text(tokens_[first].begin(), tokens_[std::max(position, first + 1) - 1].end());
  std::erase(text, '\t');
  return text;
}

} // namespace interpreter::ptx
