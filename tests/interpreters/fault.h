#pragma once

#include <cstdint>
#include <sstream>
#include <stdexcept>

namespace interpreter {

/// Code was refused, or did what a GPU would stop it for.
class Fault : public std::runtime_error {
public:
  enum class Kind : uint8_t { Address, Alignment, Instruction, Hang };

  Fault(Kind kind, const std::string& message) : std::runtime_error(message), kind(kind) {}

  /// The same fault, with more said about where it happened.
  Fault at(const std::string& place) const { return {kind, what() + place}; }

  Kind kind;
};

/// The interpreters never guess at what they do not know.
[[noreturn]] inline void refuse(const std::string& problem) {
  throw Fault(Fault::Kind::Instruction, problem);
}

inline std::string hexadecimal(uint64_t number) {
  std::ostringstream text;
  text << "0x" << std::hex << number;
  return text.str();
}

} // namespace interpreter
