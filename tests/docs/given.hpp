#pragma once

// What the manual's C++ blocks may take for granted, and how each one is run.

#include <filesystem>
#include <iostream>

#include "troupe/io.hpp"
#include "troupe/troupe.hpp"

using namespace troupe;

/// A block is the body of a method of this, and may declare any of these names again.
struct Given {
  Matrix x = Matrix::Random(200, 8);
  Eigen::VectorXi y = (x.col(0).array() > 0).cast<int>();
  Matrix targets = x.rowwise().sum();
  ByteMatrix bytes = ByteMatrix::Random(x.rows(), 16 * 16 * 3);
  Dataset data = classification(x, y);
  Ensemble<Sequential<Dense, Relu>, Kwta> net{2, Sequential{Dense{8}, Relu{}}};
  Model model = fit(net, data, Sgd{}, {.epochs = 1});
  Matrix out = Matrix(x.rows(), model.outputs());
#ifdef SNIPPETS_GPU
  cudaStream_t stream = nullptr;
#endif
};

inline int failures = 0;

/// Runs a block in a fresh copy of the folder `files`.
template <class Block>
void run(const std::string& files, const char* where) try {
  namespace fs = std::filesystem;
  const fs::path scratch = files + "_for_cpp";
  fs::current_path(files);
  fs::remove_all(scratch);
  fs::copy(files, scratch, fs::copy_options::recursive);
  fs::current_path(scratch);
  std::cout << where << std::endl;
  Block().run();
} catch (const std::exception& error) {
  std::cerr << where << ": error: " << error.what() << '\n';
  ++failures;
}
