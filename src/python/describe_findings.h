// What the checker and the profiler have seen, as warpsmith._checking takes it.
#pragma once

#include "cpu/watch/instrument.h"
#include "python/objects.h"
#include "runtime/watch/findings.h"
#include "runtime/watch/profiler.h"

namespace ws::python {

class Describer {
public:
  Describer(const cpu::Instrumentation& kernel, const LaunchShape& shape)
      : kernel_(kernel), shape_(shape) {}

  nb::dict finding(const runtime::Finding& found) const;
  nb::tuple tally(size_t site, const runtime::Tally& counted) const;
  /// The action, the array and the call chain.
  nb::tuple deed(size_t site) const;

private:
  nb::tuple party(const runtime::Party& who) const;

  const cpu::Instrumentation& kernel_;
  const LaunchShape& shape_;
};

} // namespace ws::python
