#pragma once

// Results as one self-contained HTML page with SVG charts. It needs Eigen only.

#include "troupe/analysis/report/classification.hpp"
#include "troupe/analysis/report/comparison_page.hpp"
#include "troupe/analysis/report/regression.hpp"
#include "troupe/analysis/report/svg_file.hpp"
#include "troupe/analysis/report/training.hpp"
