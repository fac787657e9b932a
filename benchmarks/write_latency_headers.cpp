// Exports the latency benchmark's networks to a folder, with the source file that calls them.

#include <filesystem>
#include <string>

#include "latency_model.hpp"
#include "troupe/io/export/header.hpp"

int main(int count, char** arguments) {
  using namespace troupe;
  if (count != 2) return 2;
  const std::filesystem::path folder = arguments[1];
  std::string includes;
  std::string functions;
  for (int number = 0; const bench::LatencySizes sizes : bench::latency_sizes) {
    const std::string name = message("network_", number++);
    export_header(bench::latency_model(sizes), folder / (name + ".hpp"));
    includes += message("#include \"", name, ".hpp\"\n");
    functions +=
        message("  [](const float* input, float* output) {\n    static troupe_models::", name,
                "::Scratch scratch;\n    return predict(input, output, scratch);\n  },\n");
  }
  write_atomically(folder / "exported_networks.cpp",
                   message("#include \"latency.hpp\"\n", includes,
                           "\nusing troupe::bench::exported_networks;\n"
                           "decltype(exported_networks) troupe::bench::exported_networks{\n",
                           functions, "};\n"));
}
