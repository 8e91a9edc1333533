// One team for all the steps, so that a thread's rows stay in its cache.

extern "C" void run(int* distances, int vertices) {
  const long n = vertices;
#pragma omp parallel
  for (long k = 0; k < n; ++k) {
    const int* onward = distances + k * n;
#pragma omp for schedule(static)
    for (long i = 0; i < n; ++i) {
      if (i == k) continue; // This row cannot change, and the other threads read it.
      int* row = distances + i * n;
      const int first = row[k];
#pragma omp simd
      for (long j = 0; j < n; ++j) {
        const int through = first + onward[j], direct = row[j];
        row[j] = through < direct ? through : direct;
      }
    }
  }
}
