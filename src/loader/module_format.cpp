// A module is "warpsmith module", its version, its fields, and an FNV-1a hash of all that. A number
// is 8 bytes, little-endian; text and lists follow their lengths. Dtypes and faults go by name.
// abi/cpu_entry.h and abi/reports.h are part of the format.

#include "loader/kernel_module.h"
#include "loader/report_text.h"
#include "support/text.h"

#include <algorithm>
#include <cstring>

namespace ws::loader {
namespace {

constexpr std::string_view magic = "warpsmith module";
constexpr size_t number_bytes = sizeof(int64_t);
constexpr int cooperative_bit = 1;
constexpr int along_y_bit = 2;
constexpr int fit_shift = 2;
constexpr auto fault_names = std::to_array<std::string_view>(
    {"array index", "tuple index", "zero step", "range bound", "broadcast", "warp masks", "raise",
     "block size", "length", "contiguity", "recursion", "overlap", "none value", "saved values",
     "meeting"});
static_assert(fault_names.size() == static_cast<size_t>(FaultKind::Meeting) + 1);

[[noreturn]] void refuse_damage() {
  throw std::invalid_argument("this is no Warpsmith module, or it is damaged");
}

int64_t hash_of(std::string_view bytes) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : bytes) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  return static_cast<int64_t>(hash);
}

struct Writer {
  std::string bytes{magic};

  void number(int64_t value) { bytes.append(reinterpret_cast<const char*>(&value), number_bytes); }
  void text(std::string_view value) { number(std::ssize(value)), bytes += value; }

  void sites(const std::vector<ReportSite>& all) {
    number(std::ssize(all));
    for (const ReportSite& site : all) {
      text(fault_names.at(static_cast<size_t>(site.kind)));
      text(site.where);
      number(std::ssize(site.value_types));
      for (const DType dtype : site.value_types) text(name_of(dtype));
      number(site.message ? 1 : 0);
      if (site.message) message(*site.message);
    }
  }

  void message(const Message& given) {
    number(given.has_fixed_decimals ? 1 : 0);
    text(given.exception_name);
    number(std::ssize(given.pieces));
    for (const auto& piece : given.pieces) {
      const auto* dtype = std::get_if<DType>(&piece);
      number(dtype ? 1 : 0);
      text(dtype ? name_of(*dtype) : std::string_view(std::get<std::string>(piece)));
    }
  }
};

struct Reader {
  std::string_view rest;

  std::string_view take(size_t count) {
    if (count > rest.size()) refuse_damage();
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(count);
    return taken;
  }

  int64_t number() {
    int64_t value = 0;
    std::memcpy(&value, take(number_bytes).data(), number_bytes);
    return value;
  }

  int64_t within(int64_t low, int64_t high) {
    const int64_t value = number();
    if (value < low || value > high) refuse_damage();
    return value;
  }

  std::string text() { return std::string(take(number())); }

  DType dtype() {
    const std::optional<DType> found = find_dtype(text());
    if (!found) refuse_damage();
    return *found;
  }

  std::vector<ReportSite> sites(bool are_faults) {
    std::vector<ReportSite> all;
    for (int64_t count = number(); count > 0; --count) {
      const auto* name = std::ranges::find(fault_names, text());
      if (name == fault_names.end()) refuse_damage();
      ReportSite site{static_cast<FaultKind>(name - fault_names.begin()), text(), nullptr};
      for (int64_t values = number(); values > 0; --values) site.value_types.push_back(dtype());
      if (number() != 0) site.message = std::make_shared<Message>(message());
      if (!can_be_reported(site, are_faults)) refuse_damage();
      all.push_back(std::move(site));
    }
    return all;
  }

  Message message() {
    Message result{.has_fixed_decimals = number() != 0, .exception_name = text()};
    for (int64_t count = number(); count > 0; --count) {
      if (number() != 0) result.pieces.emplace_back(dtype());
      else result.pieces.emplace_back(text());
    }
    return result;
  }
};

} // namespace

std::string write_module(const KernelModule& module) {
  Writer out;
  out.number(module_format_version);
  for (const std::string* text :
       {&module.architecture, &module.cpu_features, &module.entry, &module.code})
    out.text(*text);
  for (const int64_t extent : module.layout.block) out.number(extent);
  out.number(module.layout.lanes);
  out.number(module.layout.row_length);
  out.number(module.scratch_bytes);
  out.number(module.takes_report_memory ? 1 : 0);
  out.number((module.is_cooperative ? cooperative_bit : 0) |
             (module.layout.is_along_y ? along_y_bit : 0) |
             static_cast<int>(module.layout.fit) << fit_shift);
  out.sites(module.prints);
  out.sites(module.faults);
  return with_checksum(std::move(out.bytes));
}

std::string with_checksum(std::string bytes) {
  Writer out{std::move(bytes)};
  out.number(hash_of(out.bytes));
  return std::move(out.bytes);
}

KernelModule read_module(std::string_view bytes) {
  Reader in{bytes};
  if (in.take(magic.size()) != magic) refuse_damage();
  if (const int64_t version = in.number(); version > module_format_version)
    throw std::invalid_argument(concat("this module has format ", version,
                                       ", and this Warpsmith reads up to ", module_format_version,
                                       ". Upgrade it"));
  const size_t hashed = bytes.size() - number_bytes;
  if (Reader{bytes.substr(hashed)}.number() != hash_of(bytes.substr(0, hashed))) refuse_damage();

  KernelModule module{in.text(), in.text(), in.text(), in.text()};
  for (int64_t& extent : module.layout.block) extent = in.within(1, max_block_threads);
  module.layout.lanes = static_cast<int>(in.within(1, warp_size));
  module.layout.row_length = in.within(1, max_block_threads);
  module.scratch_bytes = in.within(0, int64_t{1} << 48);
  module.takes_report_memory = in.number() != 0;
  const int64_t flags = in.within(0, ((static_cast<int>(BlockFit::Any) + 1) << fit_shift) - 1);
  module.is_cooperative = (flags & cooperative_bit) != 0;
  module.layout.is_along_y = (flags & along_y_bit) != 0;
  module.layout.fit = static_cast<BlockFit>(flags >> fit_shift);
  module.prints = in.sites(false);
  module.faults = in.sites(true);
  return module;
}

std::string write_with_exceptions(const KernelModule& module) {
  std::string numbers;
  for (const ReportSite& site : module.faults)
    if (site.message) numbers += concat(" ", site.message->exception);
  return numbers + '\n' + write_module(module);
}

KernelModule read_with_exceptions(std::string_view bytes) {
  const size_t line_end = bytes.find('\n');
  if (line_end == std::string_view::npos) refuse_damage();
  KernelModule module = read_module(bytes.substr(line_end + 1));
  std::istringstream numbers(std::string(bytes.substr(0, line_end)));
  for (ReportSite& site : module.faults) {
    if (!site.message) continue;
    Message message = *site.message;
    if (!(numbers >> message.exception)) refuse_damage();
    site.message = std::make_shared<Message>(std::move(message));
  }
  return module;
}

} // namespace ws::loader
