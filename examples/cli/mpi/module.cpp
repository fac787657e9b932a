// The command's MPI, as a module that it loads only under `mpirun`. So it starts no slower for
// having it, and runs where MPI is not installed.

#include "troupe/mpi.hpp"

extern "C" troupe::Link* troupe_mpi_link() { return new troupe::MpiLink; }
