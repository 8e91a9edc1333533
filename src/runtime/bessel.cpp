// J and Y come from the C library, except beside their first zeros: there it is accurate only in
// absolute terms. It has no I, whose series have no cancellation to guard against.

#include "runtime/bessel.h"

#include <array>
#include <cmath>
#include <numbers>
#include <span>

namespace ws::runtime {
namespace {

using Extended = long double;

/// `high + low`.
struct Zero {
  double high;
  double low;
};

struct Oscillating {
  int order;
  double (*plain)(double);
  Extended (*extended)(Extended);
  Extended (*other_order)(Extended);
  std::span<const Zero> zeros; ///< Those below `relative_limit`.
};

/// Up to here, NVIDIA bounds the relative error; beyond, the absolute one.
constexpr double relative_limit = 8;
constexpr double zero_radius = 1.0 / 32;

constexpr std::array j0_zeros{Zero{2.404825557695773, -1.176691651530894e-16},
                              Zero{5.520078110286311, 8.088597146146722e-17}};
constexpr std::array j1_zeros{Zero{3.8317059702075125, -1.5269184090088067e-16},
                              Zero{7.015586669815619, -9.414165653410389e-17}};
constexpr std::array y0_zeros{Zero{0.8935769662791675, 2.6596231539720385e-17},
                              Zero{3.957678419314858, -1.0764340697562706e-16},
                              Zero{7.086051060301773, -8.835285723085408e-17}};
constexpr std::array y1_zeros{Zero{2.197141326031017, -4.8259835876454966e-17},
                              Zero{5.429681040794135, 4.162514026670377e-16}};

constexpr Oscillating bessel_j0{0, ::j0, ::j0l, ::j1l, j0_zeros};
constexpr Oscillating bessel_j1{1, ::j1, ::j1l, ::j0l, j1_zeros};
constexpr Oscillating bessel_y0{0, ::y0, ::y0l, ::y1l, y0_zeros};
constexpr Oscillating bessel_y1{1, ::y1, ::y1l, ::y0l, y1_zeros};

/// The Taylor series about a zero. Bessel's equation gives each term from the four before it.
Extended beside_zero(const Oscillating& function, Zero zero, double x) {
  const Extended root = Extended{zero.high} + zero.low;
  const Extended distance = Extended{x - zero.high} - zero.low;
  std::array<Extended, 4> last{0, 0, 0, function.other_order(root) * (2 * function.order - 1)};
  Extended power = distance;
  Extended sum = last[3] * power;
  for (int k = 0; k < 12; ++k) {
    const Extended rest = root * (k + 1) * (2 * k + 1) * last[3] +
                          (k * k + root * root - function.order) * last[2] + 2 * root * last[1] +
                          last[0];
    last = {last[1], last[2], last[3], -rest / (root * root * (k + 1) * (k + 2))};
    power *= distance;
    sum += last[3] * power;
  }
  return sum;
}

template <const Oscillating& function, typename Real> Real oscillating(Real x) {
  const bool is_first_kind = &function == &bessel_j0 || &function == &bessel_j1;
  if (x < 0 && is_first_kind) return oscillating<function>(-x) * (function.order == 0 ? 1 : -1);
  for (const Zero zero : function.zeros)
    if (std::abs(x - zero.high) < zero_radius)
      return static_cast<Real>(beside_zero(function, zero, x));
  const bool needs_digits = std::is_same_v<Real, double> && x < relative_limit;
  return static_cast<Real>(needs_digits ? function.extended(x) : function.plain(x));
}

/// Sums `term`, and each term times `ratio(k)` for k from 1, until that changes nothing.
template <typename Ratio> Extended series(Extended term, const Ratio& ratio) {
  Extended sum = term;
  for (int k = 1; std::abs(term) > sum * 0x1p-58L; ++k) sum += term *= ratio(k);
  return sum;
}

template <int order, typename Real> Real modified(Real x) {
  // From here on, the asymptotic series gets close enough before it diverges.
  constexpr Extended large = 25;
  const Extended size = std::abs(x);
  Extended result = size;
  if (size < large) {
    result = series(order == 0 ? 1 : size / 2,
                    [&](int k) { return size * size / (4 * k * (k + order)); });
  } else if (std::isfinite(size)) {
    result =
        std::exp(size) / std::sqrt(2 * std::numbers::pi_v<Extended> * size) *
        series(1, [&](int k) { return ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k * size); });
  }
  return static_cast<Real>(order == 0 ? result : std::copysign(result, x));
}

template <typename Real> void* find(std::string_view name) {
  const std::array<std::pair<std::string_view, Real (*)(Real)>, 6> functions{
      {{"warpsmith_j0", oscillating<bessel_j0>},
       {"warpsmith_j1", oscillating<bessel_j1>},
       {"warpsmith_y0", oscillating<bessel_y0>},
       {"warpsmith_y1", oscillating<bessel_y1>},
       {"warpsmith_i0", modified<0>},
       {"warpsmith_i1", modified<1>}}};
  for (const auto& [known, function] : functions)
    if (known == name) return reinterpret_cast<void*>(function);
  return nullptr;
}

} // namespace

void* find_bessel_function(std::string_view name) {
  return name.ends_with('f') ? find<float>(name.substr(0, name.size() - 1)) : find<double>(name);
}

} // namespace ws::runtime
