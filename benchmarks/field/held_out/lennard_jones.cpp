// The lanes take an atom's neighbours, and the cutoff is a mask.

#include <cmath>

constexpr int lanes = 8; // They divide the capacity, and a list's unused entries are valid atoms.

extern "C" void run(const double* positions, const int* neighbours, const int* counts, double box,
                    double cutoff, double* forces, int atoms, int capacity) {
#pragma omp parallel for
  for (long i = 0; i < atoms; ++i) {
    const double x = positions[3 * i], y = positions[3 * i + 1], z = positions[3 * i + 2];
    const double inverse_box = 1 / box, limit = cutoff * cutoff;
    const int *list = neighbours + i * capacity, count = counts[i];
    double fx[lanes] = {}, fy[lanes] = {}, fz[lanes] = {};
    for (long first = 0; first < count; first += lanes)
#pragma omp simd
      for (long lane = 0; lane < lanes; ++lane) {
        const long at = 3L * list[first + lane];
        double dx = x - positions[at], dy = y - positions[at + 1], dz = z - positions[at + 2];
        dx -= box * std::nearbyint(dx * inverse_box);
        dy -= box * std::nearbyint(dy * inverse_box);
        dz -= box * std::nearbyint(dz * inverse_box);
        const double r2 = dx * dx + dy * dy + dz * dz;
        const double inverse2 = 1 / r2, inverse6 = inverse2 * inverse2 * inverse2;
        const bool is_near = (first + lane < count) & (r2 < limit);
        const double f = is_near ? 48 * inverse2 * inverse6 * (inverse6 - 0.5) : 0;
        fx[lane] += f * dx, fy[lane] += f * dy, fz[lane] += f * dz;
      }
    double sx = 0, sy = 0, sz = 0;
    for (int lane = 0; lane < lanes; ++lane) sx += fx[lane], sy += fy[lane], sz += fz[lane];
    forces[3 * i] = sx, forces[3 * i + 1] = sy, forces[3 * i + 2] = sz;
  }
}
