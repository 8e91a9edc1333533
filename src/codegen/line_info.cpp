#include "codegen/line_info.h"

#include <llvm/IR/Module.h>

#include <algorithm>

namespace ws::codegen {

LineInfo::LineInfo(llvm::Function& function, const Location& start)
    : builder_(*function.getParent()) {
  const SourceSpan* outermost = start.get();
  while (outermost->caller) outermost = outermost->caller.get();
  const Source& source = *outermost->source;

  llvm::Module& module = *function.getParent();
  module.addModuleFlag(llvm::Module::Warning, "Debug Info Version", llvm::DEBUG_METADATA_VERSION);
  const auto kind = module.getTargetTriple().isNVPTX() ? llvm::DICompileUnit::DebugDirectivesOnly
                                                       : llvm::DICompileUnit::LineTablesOnly;
  llvm::DIFile* file = file_of(source);
  builder_.createCompileUnit(llvm::dwarf::DW_LANG_Python, file, "Warpsmith", true, "", 0, "", kind);
  subprogram_ = builder_.createFunction(
      file, function.getName(), "", file, source.first_line,
      builder_.createSubroutineType(builder_.getOrCreateTypeArray({})), source.first_line,
      llvm::DINode::FlagZero, llvm::DISubprogram::SPFlagDefinition);
  function.setSubprogram(subprogram_);
}

llvm::DILocation* LineInfo::at(const SourceSpan& span) {
  llvm::DIScope* scope = builder_.createLexicalBlockFile(subprogram_, file_of(*span.source));
  return llvm::DILocation::get(scope->getContext(), span.line, span.column + 1, scope);
}

llvm::DIFile* LineInfo::file_of(const Source& source) {
  // LLVM repeats the path in comments, unescaped, and PTX must be ASCII without quotes in strings.
  std::string path = source.path;
  std::ranges::replace_if(
      path, [](char c) { return c < ' ' || c > '~' || c == '"' || c == '\\'; }, '?');
  return builder_.createFile(path, "");
}

} // namespace ws::codegen
