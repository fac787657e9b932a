#include <benchmark/benchmark.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include "troupe/core/random.hpp"
#include "troupe/io/csv/read_table.hpp"

namespace troupe {
namespace {

/// 200 MB: 30 columns of decimals with a few gaps, 10 of whole numbers and 10 of words. It is
/// removed at exit, unless TROUPE_BENCHMARK_CSV says where to leave it for the peers.
struct CsvFile {
  const char* kept = std::getenv("TROUPE_BENCHMARK_CSV");
  std::filesystem::path path =
      kept != nullptr ? kept : std::filesystem::temp_directory_path() / "troupe-benchmark.csv";

  CsvFile() {
    if (kept != nullptr && std::filesystem::exists(path)) return;
    std::ofstream file(path);
    for (int c = 0; c < 50; ++c) file << 'c' << c << (c < 49 ? ',' : '\n');
    const Stream stream(1);
    for (Index cell = 0, bytes = 0; bytes < 200'000'000 || cell % 50 != 0; ++cell) {
      const auto draw = static_cast<int>(stream.below(2'000'000, cell));
      std::string text = draw % 100 == 0 ? "" : cells::number_text((draw - 1e6) / 1e4);
      if (cell % 5 == 3) text = std::to_string(draw % 5000);
      if (cell % 5 == 4) text = "kind" + std::to_string(draw % 20);
      file << text << (cell % 50 < 49 ? ',' : '\n');
      bytes += std::ssize(text) + 1;
    }
  }

  ~CsvFile() {
    if (kept == nullptr) std::filesystem::remove(path);
  }
};

void read_csv(benchmark::State& state) {
  static const CsvFile file;
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(read_table(file.path));
  state.SetBytesProcessed(state.iterations() *
                          static_cast<Index>(std::filesystem::file_size(file.path)));
}

BENCHMARK(read_csv)->UseRealTime()->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace troupe
