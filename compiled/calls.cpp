// Training and prediction on the CPU, which programs then need not compile.

#include "troupe/train/fit.hpp"

#ifdef TROUPE_COMPILED_CALLS
namespace troupe {

template Fitted fit_with_history(const Network<Cpu>&, const Dataset&, AnyOptimizer,
                                 const FitOptions&, Cpu);
template void Model::predict_from_origins(const Samples&, const View&, Cpu&, Blocks<Cpu>&) const;

}  // namespace troupe
#endif
