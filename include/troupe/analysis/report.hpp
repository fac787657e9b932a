#pragma once

// Results as one self-contained HTML page with SVG charts. It needs Eigen only.

#include "troupe/report/classification.hpp"
#include "troupe/report/comparison_page.hpp"
#include "troupe/report/regression.hpp"
#include "troupe/report/svg_file.hpp"
#include "troupe/report/training.hpp"
