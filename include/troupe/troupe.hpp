#pragma once

// Training and prediction. It needs Eigen only; files are in troupe/io.hpp.

#include "troupe/combiners/average.hpp"
#include "troupe/combiners/ensemble.hpp"
#include "troupe/combiners/gated_argmax.hpp"
#include "troupe/combiners/independent.hpp"
#include "troupe/combiners/kwta.hpp"
#include "troupe/kwta.hpp"
#include "troupe/layers/bagged.hpp"
#include "troupe/layers/dense.hpp"
#include "troupe/layers/dropout.hpp"
#include "troupe/layers/kwinners.hpp"
#include "troupe/layers/relu.hpp"
#include "troupe/layers/sequential.hpp"
#include "troupe/model.hpp"
#include "troupe/optimizers/adam.hpp"
#include "troupe/optimizers/sgd.hpp"
#include "troupe/samplers/probably_out.hpp"
#include "troupe/samplers/scale_out.hpp"
#include "troupe/samplers/single_out.hpp"
#include "troupe/train/fit.hpp"
#include "troupe/train/recipe.hpp"
