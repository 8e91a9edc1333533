#include "ir/location.h"

#include "support/text.h"

#include <algorithm>

namespace ws {
namespace {

std::string quote_line(const std::string& text, const SourceSpan& span) {
  const size_t indent = text.find_first_not_of(" \t\f");
  if (indent == std::string::npos) return "";
  const size_t end = text.find_last_not_of(" \t\r\n") + 1;

  std::string carets;
  for (size_t at = indent; at < end && static_cast<int>(at) < span.end_column; ++at) {
    const bool continues_a_character = (text[at] & 0xC0) == 0x80;
    if (continues_a_character) continue;
    const char blank = text[at] == '\t' ? '\t' : ' ';
    carets += static_cast<int>(at) < span.column ? blank : '^';
  }
  return concat("\n    ", text.substr(indent, end - indent), "\n    ", carets);
}

} // namespace

Location called_from(const Location& location, const Location& caller) {
  if (!location || !caller) return location ? location : caller;
  SourceSpan span = *location;
  span.caller = called_from(span.caller, caller);
  return std::make_shared<const SourceSpan>(std::move(span));
}

std::string quote(const Location& location) {
  std::vector<const SourceSpan*> chain;
  for (const SourceSpan* span = location.get(); span; span = span->caller.get())
    chain.push_back(span);
  std::ranges::reverse(chain);
  std::string text;
  for (const SourceSpan* span : chain) {
    const Source& source = *span->source;
    text += concat("\n  File \"", source.path, "\", line ", span->line, ", in ", source.function);
    const auto index = static_cast<size_t>(span->line - source.first_line);
    if (index < source.lines.size()) text += quote_line(source.lines[index], *span);
  }
  return text;
}

} // namespace ws
