// For a row and a disparity: sums down the columns, and then across, in 16-bit lanes.

#include <algorithm>
#include <cstdint>
#include <vector>

constexpr int radius = 2, window = 2 * radius + 1, disparities = 32;
constexpr int margin = radius + disparities;

static void pad(const uint8_t* row, uint8_t* to, int width) {
  std::fill_n(to, margin, row[0]);
  std::copy_n(row, width, to + margin);
  std::fill_n(to + margin + width, radius, row[width - 1]);
}

extern "C" void run(const uint8_t* left, const uint8_t* right, uint8_t* out, int height,
                    int width) {
#pragma omp parallel
  {
    const long length = width, pitch = margin + width + radius;
    std::vector<uint8_t> lefts(window * pitch), rights(window * pitch);
    std::vector<uint16_t> sums(3 * pitch);
    uint16_t *columns = sums.data(), *best_cost = columns + pitch, *best = best_cost + pitch;
#pragma omp for
    for (long y = 0; y < height; ++y) {
      for (int i = 0; i < window; ++i) {
        const long at = std::clamp<long>(y + i - radius, 0, height - 1) * length;
        pad(left + at, &lefts[i * pitch], width), pad(right + at, &rights[i * pitch], width);
      }
      std::fill_n(best_cost, length, UINT16_MAX);
      for (uint16_t d = 0; d < disparities; ++d) {
        const uint8_t *a = &lefts[disparities], *b = &rights[disparities - d];
#pragma omp simd
        for (long x = 0; x < length + 2 * radius; ++x) {
          uint16_t total = 0;
#pragma GCC unroll window
          for (int i = 0; i < window; ++i) {
            const uint8_t p = a[i * pitch + x], q = b[i * pitch + x];
            const uint8_t high = p > q ? p : q, low = p > q ? q : p;
            total += static_cast<uint8_t>(high - low);
          }
          columns[x] = total;
        }
#pragma omp simd
        for (long x = 0; x < length; ++x) {
          uint16_t cost = 0;
#pragma GCC unroll window
          for (int j = 0; j < window; ++j) cost += columns[x + j];
          const uint16_t least = best_cost[x], chosen = best[x];
          best[x] = cost < least ? d : chosen;
          best_cost[x] = cost < least ? cost : least;
        }
      }
      std::copy_n(best, length, out + y * length);
    }
  }
}
