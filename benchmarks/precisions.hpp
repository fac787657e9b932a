#pragma once

#include <benchmark/benchmark.h>

#include <string>

#include "troupe/core/step.hpp"

namespace troupe::bench {

/// Registers `run(state, precision)` as `name`, and in bfloat16 as `name/precision:bfloat16`.
template <class Run>
void add_in_each_precision(const std::string& name, const Run& run) {
  for (const Precision precision : {Precision::float32, Precision::bfloat16}) {
    const std::string whole = precision == Precision::float32 ? name : name + "/precision:bfloat16";
    benchmark::RegisterBenchmark(whole.c_str(), run, precision)
        ->UseRealTime()
        ->Unit(benchmark::kMicrosecond);
  }
}

}  // namespace troupe::bench
