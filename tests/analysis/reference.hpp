#pragma once

// Made by make_reference.py with scikit-learn 1.9.1, then clang-format.

#include <vector>

namespace troupe::test::sklearn {

inline const std::vector<double> probabilities{
    0.0625, 0.125,  0.8125, 0.3125, 0.125, 0.5625, 0.5625, 0.375,  0.0625, 0.3125, 0.5,    0.1875,
    0.6875, 0.125,  0.1875, 0.0625, 0.5,   0.4375, 0.125,  0.625,  0.25,   0.125,  0.4375, 0.4375,
    0.3125, 0.125,  0.5625, 0.0625, 0.875, 0.0625, 0.5,    0.4375, 0.0625, 0.5,    0.0625, 0.4375,
    0.4375, 0.0625, 0.5,    0.6875, 0.125, 0.1875, 0.3125, 0.375,  0.3125, 0.125,  0.375,  0.5,
    0.1875, 0.5625, 0.25,   0.6875, 0.25,  0.0625, 0.0625, 0.25,   0.6875, 0.625,  0.3125, 0.0625,
    0.0625, 0.25,   0.6875, 0.1875, 0.5,   0.3125, 0.3125, 0.625,  0.0625, 0.5,    0.375,  0.125};
inline const std::vector<double> truth{10, 10, -1, -1, -1, 2,  2,  2,  10, 10, 2, 10,
                                       10, -1, 10, 10, 2,  -1, 10, -1, 2,  2,  2, -1};
inline const std::vector<double> predicted{10, 10, -1, 2,  -1, 2,  2,  2,  10, 2, -1, -1,
                                           10, -1, 2,  10, 2,  -1, 10, -1, 10, 2, 2,  -1};
inline const std::vector<double> scores{0.75, 0.74370154, 0.268229167, 0.880762722};
inline const std::vector<double> baseline_scores{0.375, 1.09339031, 0, 0.5};
inline const std::vector<double> precision{0.75, 0.666666667, 0.857142857};
inline const std::vector<double> recall{0.857142857, 0.75, 0.666666667};
inline const std::vector<double> confusion{6, 1, 0, 1, 6, 1, 1, 2, 6};
inline const std::vector<double> targets{
    31, 168, 23, 16,   32, -232, -33, 296,  -1,  -64, 18, -136, 10,  216, 24,  -248,
    37, 144, 15, -200, 33, -72,  35,  -176, -33, 216, 6,  -72,  38,  296, -40, 80,
    24, 120, 8,  8,    2,  -128, -29, -72,  15,  280, 37, -192, -38, 312, 13,  160};
inline const std::vector<double> estimates{
    43, 162, 37, 21,   37,  -237, -40, 291,  7,   -64, -2, -156, -3,  215, 27,  -230,
    48, 135, 15, -191, 48,  -75,  43,  -188, -35, 232, 1,  -92,  49,  288, -43, 99,
    19, 110, -3, 21,   -10, -124, -40, -60,  23,  285, 34, -198, -21, 322, 8,   141};
inline const std::vector<double> errors{10.8070193, 9.25, 0.918432727};
inline const std::vector<double> baseline_errors{130.007208, 91.7135417, 0};

}  // namespace troupe::test::sklearn
