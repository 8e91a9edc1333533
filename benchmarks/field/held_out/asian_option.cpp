// A batch of paths advances together, with the vector forms of the library's functions.

#include <cstdint>

extern "C" [[gnu::simd("notinbranch"), gnu::const]] float cosf(float) noexcept;
extern "C" [[gnu::simd("notinbranch"), gnu::const]] float expf(float) noexcept;
extern "C" [[gnu::simd("notinbranch"), gnu::const]] float logf(float) noexcept;

constexpr int lanes = 32; // They divide the number of paths.
constexpr float two_pi = 6.2831853f;

static uint32_t next(uint32_t state) { return state * 1664525 + 1013904223; }
static float uniform(uint32_t state) { return static_cast<int>((state >> 8) + 1) * 0x1p-24f; }

extern "C" void run(const uint32_t* seeds, float spot, float strike, float drift, float volatility,
                    double* mean, int paths, int steps) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (long first = 0; first < paths; first += lanes) {
    uint32_t states[lanes];
    float prices[lanes], totals[lanes] = {};
    for (int lane = 0; lane < lanes; ++lane)
      states[lane] = seeds[first + lane], prices[lane] = spot;
    for (int step = 0; step < steps; ++step)
#pragma omp simd
      for (int lane = 0; lane < lanes; ++lane) {
        const uint32_t a = next(states[lane]), b = states[lane] = next(a);
        const float normal = __builtin_sqrtf(-2 * logf(uniform(a))) * cosf(two_pi * uniform(b));
        totals[lane] += prices[lane] *= expf(drift + volatility * normal);
      }
    for (const float total : totals) sum += total / steps > strike ? total / steps - strike : 0;
  }
  *mean += sum / paths;
}
