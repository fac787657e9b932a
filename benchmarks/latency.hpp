#pragma once

// The networks whose prediction of one row is timed.

#include <array>

namespace troupe::bench {

/// Two hidden layers of one width, with ReLUs, and plain outputs.
struct LatencySizes {
  int inputs, hidden, outputs;
};

inline constexpr std::array<LatencySizes, 8> latency_sizes{{{8, 16, 1},
                                                            {30, 32, 2},
                                                            {64, 64, 10},
                                                            {200, 128, 10},
                                                            {13, 24, 3},
                                                            {45, 50, 7},
                                                            {100, 100, 5},
                                                            {150, 72, 20}}};

/// The exported header of each, from the source that write_latency_headers.cpp makes.
extern const std::array<bool (*)(const float* input, float* output), latency_sizes.size()>
    exported_networks;

}  // namespace troupe::bench
