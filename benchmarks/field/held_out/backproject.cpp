// The scale and the detector column do not depend on z, so they are found once for all slices.

#include <algorithm>
#include <vector>

static int clamp(int i, int last) { return i < 0 ? 0 : i > last ? last : i; }

extern "C" void run(const float* views, const float* cosines, const float* sines, float source,
                    float detector, float* volume, int count, int rows, int columns, int depth,
                    int side) {
#pragma omp parallel for
  for (long j = 0; j < side; ++j) {
    std::vector<float> totals(depth * side), scales(side), weights(side), fractions(side);
    std::vector<int> starts(side);
    const float centre = 0.5f * (side - 1), y = j - centre;
    for (long view = 0; view < count; ++view) {
      const float *image = views + view * rows * columns, c = cosines[view], s = sines[view];
#pragma omp simd
      for (int i = 0; i < side; ++i) {
        const float x = i - centre, scale = detector / (source - (x * c + y * s));
        const float u = (y * c - x * s) * scale + 0.5f * (columns - 1);
        scales[i] = scale, weights[i] = u >= 0 && u < columns - 1 ? scale * scale : 0;
        const int iu = clamp(static_cast<int>(u), columns - 2);
        starts[i] = iu, fractions[i] = u - iu;
      }
      for (long k = 0; k < depth; ++k) {
        const float z = k - 0.5f * (depth - 1);
        float* to = &totals[k * side];
#pragma omp simd
        for (int i = 0; i < side; ++i) {
          const float v = z * scales[i] + 0.5f * (rows - 1), fu = fractions[i];
          const int iv = clamp(static_cast<int>(v), rows - 2), at = iv * columns + starts[i];
          const float top = image[at] + fu * (image[at + 1] - image[at]);
          const float bottom =
              image[at + columns] + fu * (image[at + columns + 1] - image[at + columns]);
          const float is_inside = (v >= 0) & (v < rows - 1);
          to[i] += is_inside * weights[i] * (top + (v - iv) * (bottom - top));
        }
      }
    }
    for (long k = 0; k < depth; ++k)
      std::copy_n(&totals[k * side], side, volume + (k * side + j) * side);
  }
}
