#pragma once

// The command under `mpirun`.

#include <dlfcn.h>

#include <cstdlib>
#include <memory>
#include <string_view>

#include "output.hpp"
#include "troupe/core/ranks.hpp"

namespace troupe::cli {

/// How many ranks a launcher says that it started: Open MPI's, or one that speaks PMI.
inline int launched_size() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (const char* size = std::getenv(name)) return std::atoi(size);
  }
  return 1;
}

/// Joins the other ranks, if there are any and `command` can share its work with them.
inline Ranks join_ranks(std::string_view command) {
  if ((command != "train" && command != "compare") || launched_size() < 2) return {};
  // Open MPI's own modules may need its symbols.
  void* module = dlopen("$ORIGIN/" TROUPE_MPI_MODULE, RTLD_NOW | RTLD_GLOBAL);
  void* link = module != nullptr ? dlsym(module, "troupe_mpi_link") : nullptr;
  if (link == nullptr) {
    fail(command, "there are ", launched_size(), " ranks, but this build lacks MPI (", dlerror(),
         "); rebuild with Open MPI installed, or start one process");
  }
  Ranks ranks(std::unique_ptr<Link>(reinterpret_cast<Link* (*)()>(link)()));
  if (ranks.size() != launched_size()) {
    fail(command, "there are ", launched_size(), " ranks, but MPI joined ", ranks.size(),
         "; expected the launcher of the MPI that this was built with");
  }
  follows = !ranks.leads();
  return ranks;
}

}  // namespace troupe::cli
