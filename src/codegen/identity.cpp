// What tells one compiler, or one input, from another.

#include "codegen/codegen.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>

#include <link.h>

/// The linker puts this at the start of the binary that this code is in.
extern "C" const Elf64_Ehdr __ehdr_start; // NOLINT(*-reserved-identifier, *-identifier-naming)

namespace ws::codegen {

std::string digest(std::string_view bytes) {
  return llvm::toHex(llvm::BLAKE3::hash(llvm::arrayRefFromStringRef(bytes)), true);
}

std::string build_id() {
  const auto* base = reinterpret_cast<const char*>(&__ehdr_start);
  const auto* headers = reinterpret_cast<const Elf64_Phdr*>(base + __ehdr_start.e_phoff);
  // One of the notes is a hash of the whole binary, since it is linked with --build-id.
  std::string notes;
  for (const Elf64_Phdr& header : std::span(headers, __ehdr_start.e_phnum))
    if (header.p_type == PT_NOTE) notes.append(base + header.p_vaddr, header.p_memsz);
  return notes;
}

} // namespace ws::codegen
