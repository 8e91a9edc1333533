#include "compiler/cache_key.h"

#include <sys/stat.h>
#include <unordered_map>

namespace ws::compiler {
namespace {

using namespace ir;

/// Bytes from which all that was added could be told apart again.
class Description {
public:
  std::string bytes;

  template <typename... Numbers> void numbers(Numbers... all) {
    for (const int64_t number : {static_cast<int64_t>(all)...})
      bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
  }
  void text(std::string_view given) { numbers(given.size()), bytes += given; }

  void file(const std::string& path) {
    struct stat status{};
    stat(path.c_str(), &status);
    text(path);
    numbers(status.st_size, status.st_ino, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  }

  void op(const Op& given) {
    numbers(given.opcode, given.id, given.target ? given.target->id : -1);
    values(given.operands);
    values(given.results);
    attributes(given.attributes);
    location(given.location.get());
    for (const Region* region : given.regions) {
      values(region->parameters);
      numbers(region->ops.size());
      for (const Op* inner : region->ops) op(*inner);
    }
  }

private:
  /// Adds the object's number, and returns whether its contents have yet to be added.
  bool is_new(const void* object) {
    const auto [at, is_first] = seen_.try_emplace(object, seen_.size());
    numbers(at->second);
    return is_first && object;
  }

  void values(const Values& all) {
    numbers(all.size());
    for (const Value* value : all)
      numbers(value->id, value->type.dtype, value->type.is_pointer, value->is_constant(),
              value->range.low, value->range.high, std::bit_cast<int64_t>(value->real));
  }

  void attributes(const Attributes& given) {
    numbers(given.imm, given.is_private);
    text(given.symbol);
    if (const Allocation* memory = given.allocation.get(); is_new(memory)) {
      numbers(memory->space, memory->element_bytes, memory->count, memory->zeroed,
              memory->wanted_alignment);
      text(memory->contents);
    }
    const Message* message = given.message.get();
    if (!is_new(message)) return;
    numbers(message->has_fixed_decimals, message->exception, message->pieces.size());
    text(message->exception_name);
    for (const auto& piece : message->pieces) {
      const auto* dtype = std::get_if<DType>(&piece);
      numbers(piece.index());
      text(dtype ? name_of(*dtype) : std::string_view(std::get<std::string>(piece)));
    }
  }

  /// Messages quote the source.
  void location(const SourceSpan* span) {
    for (; is_new(span); span = span->caller.get()) {
      numbers(span->line, span->column, span->end_column);
      const Source& source = *span->source;
      if (!is_new(&source)) continue;
      text(source.path);
      text(source.function);
      numbers(source.first_line, source.lines.size());
      for (const std::string& line : source.lines) text(line);
    }
  }

  std::unordered_map<const void*, size_t> seen_{{nullptr, 0}};
};

std::string describe_this_build() {
  Description build;
  build.text(WARPSMITH_VERSION);
  build.text(codegen::build_id());
  build.text(codegen::cpu_features());
  return build.bytes;
}

} // namespace

std::string cache_key(const Function& kernel, const Options& options, const Launches& launches,
                      const std::string& architecture, const std::string& libdevice_path) {
  static const std::string this_build = describe_this_build();
  Description all;
  all.text(this_build);
  // A new option does not compile until it is named here.
  const auto [boundscheck, fuse, fastmath, optimize, debug, line_info, max_registers, max_lanes,
              bounds, cpu] = options;
  all.numbers(bounds.max_threads, bounds.min_blocks, bounds.max_cluster_blocks);
  all.text(cpu.level);
  all.text(cpu.entry);
  all.numbers(codegen::is_profiled());
  all.numbers(boundscheck, fuse, fastmath, optimize, debug, line_info, max_registers, max_lanes,
              launches.fit, launches.facts.bits());
  if (launches.fit == BlockFit::Exact)
    all.numbers(launches.block[0], launches.block[1], launches.block[2]);
  all.text(architecture);
  all.file(libdevice_path);
  all.text(kernel.name());
  all.op(kernel.root());
  return codegen::digest(all.bytes);
}

} // namespace ws::compiler
