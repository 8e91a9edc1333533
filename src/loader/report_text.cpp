#include "loader/report_text.h"

#include "abi/cpu_entry.h"
#include "support/text.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace ws::loader {
namespace {

using Words = std::span<const int64_t>;

int64_t take(Words& words) {
  const int64_t first = words.front();
  words = words.subspan(1);
  return first;
}

/// As Python's repr, but with no ".0" after a whole number.
template <typename Real> std::string real_text(Real number, bool has_fixed_decimals) {
  if (std::isnan(number)) return "nan";
  std::array<char, 400> text{};
  if (has_fixed_decimals)
    return {text.data(),
            std::to_chars(text.begin(), text.end(), number, std::chars_format::fixed, 6).ptr};
  const Real size = std::abs(number);
  const bool is_plain = size == 0 || (size >= Real(1e-4) && size < Real(1e16));
  const auto format = is_plain ? std::chars_format::fixed : std::chars_format::scientific;
  return {text.data(), std::to_chars(text.begin(), text.end(), number, format).ptr};
}

std::string float_text(DType dtype, int64_t word, bool has_fixed_decimals) {
  if (dtype == DType::Float64) return real_text(std::bit_cast<double>(word), has_fixed_decimals);
  return real_text(std::bit_cast<float>(static_cast<uint32_t>(word)), has_fixed_decimals);
}

std::string number_text(DType dtype, Words& words, bool has_fixed_decimals) {
  const int64_t word = take(words);
  if (dtype == DType::Bool) return word != 0 ? "True" : "False";
  if (is_integer(dtype)) return to_string(wrap_to(dtype, word));
  const std::string real = float_text(component_of(dtype), word, has_fixed_decimals);
  if (is_float(dtype)) return real.find_first_of(".en") == std::string::npos ? real + ".0" : real;
  const std::string imag = float_text(component_of(dtype), take(words), has_fixed_decimals);
  return real == "0" ? imag + "j" : concat("(", real, imag[0] == '-' ? "" : "+", imag, "j)");
}

std::string message_text(const Message& message, Words& words) {
  std::string text;
  for (const auto& piece : message.pieces) {
    const auto* dtype = std::get_if<DType>(&piece);
    text += dtype ? number_text(*dtype, words, message.has_fixed_decimals)
                  : std::get<std::string>(piece);
  }
  return text;
}

} // namespace

bool can_be_reported(const ReportSite& site, bool is_fault) {
  const size_t count = site.value_types.size();
  if (is_fault && count > std::tuple_size_v<decltype(FaultRecord::values)>) return false;
  if (site.message) {
    size_t needed = 0;
    for (const auto& piece : site.message->pieces)
      if (const auto* dtype = std::get_if<DType>(&piece)) needed += is_complex(*dtype) ? 2 : 1;
    return needed == count;
  }
  using enum FaultKind;
  const bool needs_two = site.kind == TupleIndex || site.kind == Broadcast || site.kind == Length;
  const bool needs_one =
      site.kind == RangeBound || site.kind == BlockSize || site.kind == Recursion;
  return is_fault && site.kind != Raise &&
         count >= (needs_two   ? 2
                   : needs_one ? 1
                               : 0) &&
         std::ranges::none_of(site.value_types, [](DType dtype) { return is_complex(dtype); });
}

std::string fault_text(const ReportSite& site, Words words) {
  if (site.message) return message_text(*site.message, words);
  std::vector<std::string> values;
  values.reserve(site.value_types.size());
  for (const DType dtype : site.value_types) values.push_back(number_text(dtype, words, false));

  switch (site.kind) {
  case FaultKind::ArrayIndex: {
    const auto indices = std::span(values).first(values.size() / 2);
    return concat("index ", indices.size() == 1 ? indices[0] : tuple_text(indices, std::identity{}),
                  " is out of bounds for an array of shape ",
                  tuple_text(std::span(values).last(indices.size()), std::identity{}));
  }
  case FaultKind::TupleIndex:
    return concat("index ", values[0], " is out of range for a tuple of length ", values[1]);
  case FaultKind::ZeroStep: return "the step of a range or a slice is zero";
  case FaultKind::Broadcast:
    return concat("an axis of length ", values[0], " cannot be broadcast to length ", values[1]);
  case FaultKind::RangeBound:
    return concat("the range bound ", values[0], " does not fit in int64");
  case FaultKind::BlockSize: return concat("this call needs a block of ", values[0], " threads");
  case FaultKind::Length:
    return concat("a length of ", values[0], " does not fit, where ", values[1], " is needed");
  case FaultKind::Contiguity: return "this needs an array that is contiguous";
  case FaultKind::Overlap:
    return "the source overlaps its target in a way that needs a copy; go through a local array";
  case FaultKind::NoneValue: return "a value that is needed here is None";
  case FaultKind::Recursion: return concat("the recursion is more than ", values[0], " calls deep");
  case FaultKind::SavedValues:
    return "this loop goes round more often than the derivative has room to save its values for";
  case FaultKind::Meeting:
    return "threads meet here that come from different lines, which has no derivative in reverse";
  default: return "the lanes of a warp wait for each other at calls with different masks";
  }
}

std::string printed_text(const std::vector<ReportSite>& sites, Words words) {
  std::string text;
  while (!words.empty()) {
    // A kernel that writes outside its arrays may have spoilt anything here.
    const auto number = static_cast<size_t>(take(words));
    if (number >= sites.size() || sites[number].value_types.size() > words.size()) break;
    text += message_text(*sites[number].message, words);
  }
  return text;
}

} // namespace ws::loader
