#pragma once

// Training and prediction on an NVIDIA GPU. Link troupe::cuda, and pass `Cuda{}` as the device.

#include "troupe/cuda/device.hpp"
#include "troupe/cuda/kwta.hpp"
