// Each column of three is sorted once, and serves three windows.

#include <initializer_list>
#include <vector>

static float lesser(float a, float b) { return a < b ? a : b; }
static float larger(float a, float b) { return a > b ? a : b; }
static float median(float a, float b, float c) {
  return larger(lesser(a, b), lesser(larger(a, b), c));
}

extern "C" void run(const float* image, float* out, int height, int width) {
#pragma omp parallel
  {
    std::vector<float> lines(3 * (width + 2));
    float *low = lines.data() + 1, *middle = low + width + 2, *high = middle + width + 2;
#pragma omp for
    for (long y = 0; y < height; ++y) {
      const float* row = image + y * width;
      const float *above = y > 0 ? row - width : row, *below = y < height - 1 ? row + width : row;
#pragma omp simd
      for (long x = 0; x < width; ++x) {
        const float a = above[x], b = row[x], c = below[x];
        low[x] = lesser(lesser(a, b), c), high[x] = larger(larger(a, b), c);
        middle[x] = median(a, b, c);
      }
      for (float* line : {low, middle, high}) line[-1] = line[0], line[width] = line[width - 1];
      float* to = out + y * width;
#pragma omp simd
      for (long x = 0; x < width; ++x)
        to[x] = median(larger(larger(low[x - 1], low[x]), low[x + 1]),
                       median(middle[x - 1], middle[x], middle[x + 1]),
                       lesser(lesser(high[x - 1], high[x]), high[x + 1]));
    }
  }
}
