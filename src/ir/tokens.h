#pragma once

#include <string>
#include <string_view>

namespace ws::ir {

/// A place in the text of some IR. A token is a word, a quoted name, a line's end, or one other
/// character.
class Tokens {
public:
  explicit Tokens(std::string_view text) : rest_(text) { advance(); }

  /// Empty at the end.
  std::string_view peek() const { return token_; }
  std::string_view take();
  /// Takes the token if it is this one.
  bool accept(std::string_view wanted);
  void expect(std::string_view wanted);
  void skip_empty_lines();

  [[noreturn]] void fail(const std::string& problem) const;

private:
  void advance();

  std::string_view rest_;
  std::string_view token_;
  int line_ = 1;
};

} // namespace ws::ir
