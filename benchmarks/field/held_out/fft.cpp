// The same butterflies, with a row in each lane and the real and imaginary parts apart.

constexpr int length = 512, half = length / 2, lanes = 8; // The lanes divide the number of rows.

using Lanes [[gnu::vector_size(lanes * sizeof(float))]] = float;

struct Complex {
  float re, im;
};

extern "C" void run(const Complex* signals, const Complex* twiddles, Complex* spectra, int rows) {
  int reverse[length] = {};
  for (int i = 1; i < length; ++i) reverse[i] = reverse[i / 2] / 2 + i % 2 * half;
#pragma omp parallel for
  for (long first = 0; first < rows; first += lanes) {
    Lanes re[length], im[length];
    for (int lane = 0; lane < lanes; ++lane)
      for (int i = 0; i < length; ++i) {
        const Complex value = signals[(first + lane) * length + i];
        re[reverse[i]][lane] = value.re, im[reverse[i]][lane] = value.im;
      }
    for (int span = 1; span < length; span *= 2)
      for (int start = 0; start < length; start += 2 * span)
        for (int k = 0; k < span; ++k) {
          const Complex w = twiddles[k * (half / span)];
          const int i = start + k, j = i + span;
          const Lanes even_re = re[i], odd_re = re[j] * w.re - im[j] * w.im;
          const Lanes even_im = im[i], odd_im = re[j] * w.im + im[j] * w.re;
          re[i] = even_re + odd_re, im[i] = even_im + odd_im;
          re[j] = even_re - odd_re, im[j] = even_im - odd_im;
        }
    for (int lane = 0; lane < lanes; ++lane)
      for (int i = 0; i < length; ++i)
        spectra[(first + lane) * length + i] = {re[i][lane], im[i][lane]};
  }
}
