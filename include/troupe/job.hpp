#pragma once

// `train`, `evaluate` and tables in memory, beside all of troupe/troupe.hpp. It needs Eigen only,
// and stands apart since it takes seconds to compile.

#include "troupe/job/train.hpp"
#include "troupe/table/make_table.hpp"
#include "troupe/troupe.hpp"
