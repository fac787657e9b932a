// Joins the ranks twice. If its last argument is "finalize", it ends MPI in between.

#include <iostream>
#include <string_view>

#include "troupe/mpi.hpp"

namespace {

/// It is made before MPI starts, so it is destroyed after everything that troupe keeps.
troupe::Ranks lasting;

void tell(const troupe::Ranks& ranks) {
  const auto answers = ranks.share("here").size();
  if (ranks.leads()) std::cout << answers << " ranks\n";
}

}  // namespace

int main(int count, char** arguments) {
  tell(troupe::mpi_ranks());
  if (std::string_view(arguments[count - 1]) == "finalize") MPI_Finalize();
  try {
    lasting = troupe::mpi_ranks();
    tell(lasting);
  } catch (const troupe::Error& error) {
    std::cout << error.what() << '\n';
  }
}
