#pragma once

#include <memory>
#include <string>
#include <vector>

namespace ws {

/// The text of one Python function.
struct Source {
  std::string path;
  std::string function;
  int first_line = 1;
  std::vector<std::string> lines = {};
};

struct SourceSpan;
using Location = std::shared_ptr<const SourceSpan>;

/// A piece of one line. Columns count UTF-8 bytes, as in Python's `ast`.
struct SourceSpan {
  std::shared_ptr<const Source> source;
  int line = 0;
  int column = 0;
  int end_column = 0;
  Location caller = {}; ///< The call through which this function was reached.
};

/// `location`, with `caller` added to the outer end of its call chain.
Location called_from(const Location& location, const Location& caller);

/// The call chain as a Python traceback shows it: outermost first, each line quoted over carets.
std::string quote(const Location& location);

} // namespace ws
