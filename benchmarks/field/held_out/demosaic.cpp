// A loop for each kind of row, which selects by the column's parity in 16-bit lanes.

#include <cstdint>

template <int parity> static void demosaic_row(const uint8_t* row, uint8_t* to, long width) {
  const uint8_t *above = row - width, *below = row + width;
#pragma omp simd
  for (long x = 1; x < width - 1; ++x) {
    const uint16_t across = row[x - 1] + row[x + 1], down = above[x] + below[x];
    const uint16_t corners = above[x - 1] + above[x + 1] + below[x - 1] + below[x + 1];
    const uint16_t sides = across + down;
    const uint8_t centre = row[x], is_green = (static_cast<uint8_t>(x) ^ parity) & 1;
    // Red is the own colour of even rows, and blue that of odd rows.
    const uint8_t own = is_green ? across >> 1 : centre;
    const uint8_t other = is_green ? down >> 1 : corners >> 2;
    to[3 * x] = parity ? other : own;
    to[3 * x + 1] = is_green ? centre : sides >> 2;
    to[3 * x + 2] = parity ? own : other;
  }
}

extern "C" void run(const uint8_t* raw, uint8_t* rgb, int height, int width) {
#pragma omp parallel for
  for (long y = 1; y < height - 1; ++y)
    if (y % 2) demosaic_row<1>(raw + y * width, rgb + 3 * y * width, width);
    else demosaic_row<0>(raw + y * width, rgb + 3 * y * width, width);
}
