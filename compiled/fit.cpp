// The training loop on the CPU, which programs then need not compile.

#include "troupe/train/fit.hpp"

#ifdef TROUPE_COMPILED_FIT
template troupe::Fitted troupe::fit_with_history(const Network<Cpu>&, const Dataset&, AnyOptimizer,
                                                 const FitOptions&, Cpu);
#endif
