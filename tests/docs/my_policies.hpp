#pragma once

// The header of a reader's own that the manual's CUDA blocks include.

#include "../cuda/own_policies.hpp"

using namespace troupe::test;
