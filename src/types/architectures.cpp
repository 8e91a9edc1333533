#include "types/architectures.h"

#include "support/text.h"

#include <charconv>
#include <functional>
#include <ranges>

namespace ws {

int sm_number(std::string_view architecture) {
  int number = 0;
  if (architecture.starts_with("sm_"))
    std::from_chars(architecture.begin() + 3, architecture.end(), number);
  return number;
}

std::string_view nearest_architecture(std::string_view device_architecture) {
  for (const std::string_view known : std::views::reverse(gpu_architectures))
    if (known == device_architecture ||
        (sm_number(known) > 0 && sm_number(known) <= sm_number(device_architecture)))
      return known;
  return "";
}

std::string unsupported_architecture_text(std::string_view device_architecture) {
  return concat("this GPU is '", device_architecture, "', and Warpsmith compiles for ",
                comma_separated(gpu_architectures, std::identity{}));
}

} // namespace ws
