#pragma once

// The command under `mpirun` or `srun`.

#include <dlfcn.h>

#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "output.hpp"
#include "troupe/core/ranks.hpp"

namespace troupe::cli {

/// How many ranks a launcher says that it started: Open MPI's, or one that speaks PMI. One that
/// speaks PMIx tells only MPI, unless it is Slurm.
inline std::optional<int> launched_size() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (const char* size = std::getenv(name)) return std::atoi(size);
  }
  if (std::getenv("PMIX_RANK") == nullptr) return 1;
  if (const char* size = std::getenv("SLURM_STEP_NUM_TASKS")) return std::atoi(size);
  return {};
}

/// Joins the other ranks, if there are any and `command` can share its work with them.
inline Ranks join_ranks(std::string_view command) {
  const std::optional<int> size = launched_size();
  if ((command != "train" && command != "compare") || (size && *size < 2)) return {};
  const std::string launched = size ? message("there are ", *size, " ranks") : "this is a PMIx job";
  // Open MPI's own modules may need its symbols.
  void* module = dlopen("$ORIGIN/" TROUPE_MPI_MODULE, RTLD_NOW | RTLD_GLOBAL);
  void* link = module != nullptr ? dlsym(module, "troupe_mpi_link") : nullptr;
  if (link == nullptr) {
    fail(command, launched, ", but this build lacks MPI (", dlerror(),
         "); rebuild with Open MPI installed, or start one process");
  }
  Ranks ranks(std::unique_ptr<Link>(reinterpret_cast<Link* (*)()>(link)()));
  if (size && ranks.size() != *size) {
    fail(command, launched, ", but MPI joined ", ranks.size(),
         "; expected the launcher of the MPI that this was built with");
  }
  follows = !ranks.leads();
  return ranks;
}

}  // namespace troupe::cli
