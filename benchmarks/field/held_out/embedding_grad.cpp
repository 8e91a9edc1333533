// Each thread reads every bag, and adds only to its own range of the table: no atomics.

#include <omp.h>
#include <vector>

extern "C" void run(const int* offsets, const int* words, const float* bag_grads,
                    float* table_grads, int bags, int table_rows, int features) {
#pragma omp parallel
  {
    const long thread = omp_get_thread_num(), threads = omp_get_num_threads();
    const long first = table_rows * thread / threads, last = table_rows * (thread + 1) / threads;
    std::vector<long> own;
    for (long bag = 0; bag < bags; ++bag) {
      const int size = offsets[bag + 1] - offsets[bag];
      if (size == 0) continue;
      if (size > std::ssize(own)) own.resize(size);
      // A branch on the owner would be unpredictable.
      int count = 0;
      for (int p = offsets[bag]; p < offsets[bag + 1]; ++p) {
        own[count] = words[p];
        count += (words[p] >= first) & (words[p] < last);
      }
      const float *from = bag_grads + bag * features, scale = 1.0f / size;
      for (int i = 0; i < count; ++i) {
        float* to = table_grads + own[i] * features;
#pragma omp simd
        for (int d = 0; d < features; ++d) to[d] += scale * from[d];
      }
    }
  }
}
