// An entry is a digest of its key and the rest, and then a module. The first digit of the key picks
// a folder, and each folder keeps to its share of the limit, so that making room never has to list
// the whole cache.

#include "compiler/disk_cache.h"

#include "compiler/cache_key.h"
#include "compiler/stages.h"
#include "support/settings.h"
#include "support/text.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sys/stat.h>
#include <unistd.h>

namespace ws::compiler {
namespace {

namespace fs = std::filesystem;

constexpr uintmax_t folders = 16;
constexpr int default_megabytes = 256;
constexpr uintmax_t disk_block_bytes = 4096;
constexpr std::string_view entry_prefix = "kernel-";

/// Entries are code, so nobody else may have been able to write them.
bool is_private(const fs::path& path, mode_t kind) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 && (status.st_mode & S_IFMT) == kind &&
         status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

class Entry {
public:
  Entry(const fs::path& root, std::string key)
      : key_(std::move(key)), folder_(root / concat("kernels-", key_[0])),
        path_(folder_ / concat(entry_prefix, key_)),
        budget_((uintmax_t{1} << 20) / folders *
                count_from_environment("WARPSMITH_CACHE_MB", 1 << 20).value_or(default_megabytes)) {
  }

  std::optional<KernelModule> read() const {
    std::error_code ignored;
    if (!is_private(folder_, S_IFDIR) || !is_private(path_, S_IFREG) ||
        fs::file_size(path_, ignored) > budget_)
      return std::nullopt;
    std::ostringstream whole;
    whole << std::ifstream(path_, std::ios::binary).rdbuf();
    const std::string bytes = std::move(whole).str();
    if (bytes.size() < key_.size() ||
        !bytes.starts_with(codegen::digest(key_ + bytes.substr(key_.size()))))
      return std::nullopt;

    fs::last_write_time(path_, fs::file_time_type::clock::now(), ignored);
    return loader::read_with_exceptions(std::string_view(bytes).substr(key_.size()));
  }

  void write(const KernelModule& module) const {
    std::string bytes = write_with_exceptions(module);
    bytes.insert(0, codegen::digest(key_ + bytes));

    std::error_code ignored;
    fs::create_directories(folder_.parent_path(), ignored);
    mkdir(folder_.c_str(), S_IRWXU);
    if (bytes.size() + disk_block_bytes > budget_ || !is_private(folder_, S_IFDIR)) return;
    std::string draft = path_.string() + "-XXXXXX";
    const int file = mkstemp(draft.data());
    if (file < 0) return;
    const bool is_whole = ::write(file, bytes.data(), bytes.size()) == std::ssize(bytes);
    if (close(file) != 0 || !is_whole || rename(draft.c_str(), path_.c_str()) != 0)
      unlink(draft.c_str());
    keep_to_budget();
  }

private:
  void keep_to_budget() const {
    std::error_code error;
    std::vector<std::tuple<std::pair<time_t, long>, uintmax_t, fs::path>> entries;
    for (fs::directory_iterator at(folder_, error); !error && at != fs::directory_iterator();
         at.increment(error)) {
      struct stat status{};
      if (at->path().filename().string().starts_with(entry_prefix) &&
          lstat(at->path().c_str(), &status) == 0)
        entries.emplace_back(std::pair(status.st_mtim.tv_sec, status.st_mtim.tv_nsec),
                             status.st_size + disk_block_bytes, at->path());
    }
    std::ranges::sort(entries, std::greater());
    uintmax_t used = 0;
    for (const auto& [time, bytes, path] : entries) {
      used += bytes;
      if (used > budget_) unlink(path.c_str());
    }
  }

  std::string key_;
  fs::path folder_;
  fs::path path_;
  uintmax_t budget_;
};

} // namespace

fs::path cache_root() {
  const std::string_view wanted = text_from_environment("WARPSMITH_CACHE");
  if (!wanted.empty() && wanted != "0" && wanted != "1")
    throw std::invalid_argument("WARPSMITH_CACHE must be 0 or 1");
  if (wanted == "0" || Stages::is_dump_wanted()) return {};
  if (const fs::path own = text_from_environment("WARPSMITH_CACHE_DIR"); !own.empty()) return own;
  if (const fs::path common = text_from_environment("XDG_CACHE_HOME"); common.is_absolute())
    return common / "warpsmith";
  const fs::path home = text_from_environment("HOME");
  return home.empty() ? home : home / ".cache/warpsmith";
}

KernelModule cached_module(const TypedCode& kernel, const Options& options,
                           const Launches& launches, const std::string& architecture,
                           const std::string& libdevice_path) {
  const fs::path root = cache_root();
  if (root.empty()) return build_module(kernel, options, launches, architecture, libdevice_path);
  const Entry entry(root,
                    cache_key(*kernel.function, options, launches, architecture, libdevice_path));
  if (std::optional<KernelModule> found = entry.read()) return std::move(*found);
  KernelModule module = build_module(kernel, options, launches, architecture, libdevice_path);
  entry.write(module);
  return module;
}

} // namespace ws::compiler
