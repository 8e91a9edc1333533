#pragma once

#include <string>
#include <vector>

namespace interpreter::ptx {

/// PTX text without its comments and debugging information. `ld.param.b64` is one token.
class Tokens {
public:
  explicit Tokens(std::string_view text);

  bool at_end() const { return position >= tokens_.size(); }
  /// Empty past the end.
  std::string_view peek(size_t ahead = 0) const;
  std::string_view next();
  bool accept(std::string_view token);
  void expect(std::string_view token);
  void skip_past(std::string_view token);
  /// The source from the token at `first` up to the current one.
  std::string text_from(size_t first) const;

  size_t position = 0;

private:
  std::vector<std::string_view> tokens_;
};

} // namespace interpreter::ptx
