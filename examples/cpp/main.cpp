// Estimates log E[exp(X)] for a standard normal X, which is 1/2, on whichever device there is.

#include <kernels.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iostream>
#include <numeric>

int main() try {
  constexpr int64_t rows = 2048;
  constexpr int64_t columns = 4096;
  const warpsmith::Device device = kernels::best_device();
  const warpsmith::Stream stream(device);
  warpsmith::Buffer<float, 2> samples(device, {rows, columns});
  warpsmith::Buffer<float> estimates(device, {rows});

  const warpsmith::Launch block_per_row{rows, 256, stream};
  kernels::fill_normal(block_per_row, 7, samples);

  std::chrono::duration<double, std::milli> fastest = std::chrono::hours(1);
  for (int run = 0; run < 20; ++run) {
    const auto start = std::chrono::steady_clock::now();
    kernels::log_mean_exp(block_per_row, samples, estimates);
    stream.synchronize();
    fastest = std::min<decltype(fastest)>(fastest, std::chrono::steady_clock::now() - start);
  }

  const std::vector<float> all = estimates.download();
  const double mean = std::accumulate(all.begin(), all.end(), 0.0) / rows;
  std::cout << device.label() << " finds " << mean << " in " << fastest.count() << " ms\n";
  return std::abs(mean - 0.5) < 0.005 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
