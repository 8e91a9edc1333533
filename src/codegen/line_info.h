#pragma once

#include "ir/location.h"

#include <llvm/IR/DIBuilder.h>

namespace ws::codegen {

/// Line tables, by which profilers and debuggers find the Python line of an instruction.
class LineInfo {
public:
  /// `start` is any place in the kernel's source.
  LineInfo(llvm::Function& function, const Location& start);

  llvm::DILocation* at(const SourceSpan& span);
  void finish() { builder_.finalize(); }

private:
  llvm::DIFile* file_of(const Source& source);

  llvm::DIBuilder builder_;
  llvm::DISubprogram* subprogram_ = nullptr;
};

} // namespace ws::codegen
