#include "interpreters/amd/code_object.h"

#include <nlohmann/json.hpp>

#include <cstring>
#include <elf.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

namespace interpreter::amd {
namespace {

constexpr u32 metadata_note = 32;

/// A file that has no name and lives in memory.
struct Scratch {
  Scratch() = default;
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { close(descriptor); }

  int descriptor = memfd_create("code", MFD_CLOEXEC);
};

std::string output_of_objdump(std::string_view file) {
  const Scratch input;
  const Scratch output;
  if (pwrite(input.descriptor, file.data(), file.size(), 0) != std::ssize(file))
    refuse("the code object could not be handed to llvm-objdump");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.descriptor, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.descriptor, STDOUT_FILENO);
  std::array<std::string, 4> words{LLVM_OBJDUMP, "--disassemble", "--disassemble-zeroes", "-"};
  std::array<char*, 5> command{words[0].data(), words[1].data(), words[2].data(), words[3].data()};
  pid_t child = 0;
  int status = posix_spawn(&child, command[0], &actions, nullptr, command.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  while (status == 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  std::string text(lseek(output.descriptor, 0, SEEK_END), '\0');
  if (status != 0 || pread(output.descriptor, text.data(), text.size(), 0) != std::ssize(text))
    refuse(words[0] + " failed");
  return text;
}

/// Each instruction's line ends in a comment that starts with its address.
std::vector<Line> disassemble(std::string_view file) {
  std::vector<Line> lines;
  std::istringstream text(output_of_objdump(file));
  for (std::string line; std::getline(text, line);) {
    const size_t comment = line.find("// ");
    if (!line.starts_with('\t') || comment == std::string::npos) continue;
    lines.push_back({std::stoull(line.substr(comment + 3), nullptr, 16),
                     line.substr(1, line.find_last_not_of(' ', comment - 1))});
  }
  return lines;
}

template <typename Entry> std::span<const Entry> table(const char* file, u64 offset, u64 count) {
  return {reinterpret_cast<const Entry*>(file + offset), count};
}

nlohmann::json read_metadata(const char* note) {
  const auto& header = *reinterpret_cast<const Elf64_Nhdr*>(note);
  if (header.n_type != metadata_note) refuse("the code object has an unknown note");
  const char* contents = note + sizeof header + round_up(header.n_namesz, 4);
  return nlohmann::json::from_msgpack(contents, contents + header.n_descsz);
}

u64 address_of(const std::string& symbol, const char* file, std::span<const Elf64_Shdr> sections) {
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type != SHT_DYNSYM) continue;
    for (const Elf64_Sym& entry :
         table<Elf64_Sym>(file, section.sh_offset, section.sh_size / sizeof(Elf64_Sym)))
      if (symbol == file + sections[section.sh_link].sh_offset + entry.st_name)
        return entry.st_value;
  }
  refuse(symbol + " is undefined");
}

} // namespace

CodeObject::CodeObject(const void* given) {
  const auto* file = static_cast<const char*>(given);
  if (std::strncmp(file, ELFMAG, SELFMAG) != 0) refuse("this is no code object");
  const auto& header = *static_cast<const Elf64_Ehdr*>(given);
  const auto sections = table<Elf64_Shdr>(file, header.e_shoff, header.e_shnum);
  for (const Elf64_Shdr& section : sections)
    if (section.sh_type == SHT_RELA && section.sh_size > 0) refuse("relocations are not applied");

  nlohmann::json metadata;
  for (const Elf64_Phdr& segment : table<Elf64_Phdr>(file, header.e_phoff, header.e_phnum)) {
    if (segment.p_type == PT_NOTE) metadata = read_metadata(file + segment.p_offset);
    if (segment.p_type != PT_LOAD) continue;
    image.resize(std::max(image.size(), segment.p_vaddr + segment.p_memsz));
    std::memcpy(image.data() + segment.p_vaddr, file + segment.p_offset, segment.p_filesz);
  }

  const std::string target = metadata.at("amdhsa.target");
  architecture = target.substr(target.rfind("gfx"));
  if (metadata.at("amdhsa.kernels").size() != 1) refuse("there must be exactly one kernel");
  const nlohmann::json& kernel = metadata["amdhsa.kernels"][0];
  if (kernel.value(".uses_dynamic_stack", false)) refuse("the kernel's stack has no fixed size");
  kernel_name = kernel.at(".name");
  max_threads = kernel.at(".max_flat_workgroup_size");
  for (const nlohmann::json& argument : kernel.value(".args", nlohmann::json::array()))
    arguments.push_back({argument.at(".value_kind"), argument.at(".offset"), argument.at(".size")});

  const u64 address = address_of(kernel.at(".symbol"), file, sections);
  std::memcpy(&descriptor, &image.at(address), sizeof descriptor);
  entry = address + descriptor.entry_offset;
  disassembly = disassemble({file, header.e_shoff + sections.size_bytes()});
}

} // namespace interpreter::amd
