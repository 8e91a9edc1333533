// Whether a function can be called as if it had another type.
#pragma once

#include <type_traits>

/// CUDA's device addresses are integers, which are passed just as pointers are.
template <typename T>
concept Word = std::is_pointer_v<T> || std::is_integral_v<T> || std::is_enum_v<T>;

template <typename Theirs, typename Ours> constexpr bool same_passing() {
  using Their = std::remove_cv_t<std::remove_pointer_t<Theirs>>;
  using Our = std::remove_cv_t<std::remove_pointer_t<Ours>>;
  if constexpr (std::is_pointer_v<Ours> && !std::is_void_v<Our>) {
    if constexpr (std::is_pointer_v<Theirs>) return same_passing<Their, Our>();
    else return false;
  } else if constexpr (Word<Theirs> && Word<Ours>) {
    return sizeof(Theirs) == sizeof(Ours); // NOLINT(bugprone-sizeof-expression)
  } else {
    return std::is_same_v<Theirs, Ours>;
  }
}

template <typename Ours> struct Declared;

template <typename... Ours> struct Declared<int(Ours...)> {
  template <typename Status, typename... Theirs>
    requires(sizeof...(Theirs) == sizeof...(Ours))
  static constexpr bool matches(Status (* /*function*/)(Theirs...)) {
    return same_passing<Status, int>() && (same_passing<Theirs, Ours>() && ...);
  }
};
