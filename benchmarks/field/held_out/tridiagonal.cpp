// A system in each lane, which hides the latency of the divisions.

constexpr int length = 100, lanes = 4; // The lanes divide the number of systems.

using Lanes [[gnu::vector_size(lanes * sizeof(double))]] = double;

static Lanes column(const double* at) {
  return Lanes{at[0], at[length], at[2 * length], at[3 * length]};
}

extern "C" void run(const double* lower, const double* diagonal, const double* upper,
                    const double* rhs, double* x, int systems) {
#pragma omp parallel for
  for (long first = 0; first < systems; first += lanes) {
    Lanes c[length], d[length], last_c = {}, last_d = {}, solved = {};
    for (int i = 0; i < length; ++i) {
      const long at = first * length + i;
      const Lanes a = column(lower + at), inverse = 1 / (column(diagonal + at) - a * last_c);
      c[i] = last_c = column(upper + at) * inverse;
      d[i] = last_d = (column(rhs + at) - a * last_d) * inverse;
    }
    for (int i = length - 1; i >= 0; --i) {
      solved = d[i] - c[i] * solved;
      for (int lane = 0; lane < lanes; ++lane) x[(first + lane) * length + i] = solved[lane];
    }
  }
}
