#pragma once

#include <sys/wait.h>

#include <nlohmann/json.hpp>

#include "support/catch.hpp"
#include "support/files.hpp"

namespace troupe::test {

struct Result {
  int status;
  std::string out;
  std::string err;
};

/// A folder with an MNIST-style set, `images`, in which the brightest of four pixels is the class,
/// and NPY arrays of a line's points.
class Shell : public Folder {
 public:
  static constexpr int rows = 90;

  Shell() {
    std::vector<double> pixels;
    std::vector<double> labels;
    std::vector<double> x;
    std::vector<double> y;
    for (int row = 0; row < rows; ++row) {
      for (int i = 0; i < 4; ++i) pixels.push_back((i == row % 3 ? 200 : 0) + (row * 7 + i) % 50);
      labels.push_back(10 * (row % 3 + 1));
      x.push_back(row / 45.0 - 1);
      y.push_back(1000 + 50 * x.back());
    }
    std::filesystem::create_directory(*this / "images");
    for (const std::string set : {"images/train", "images/t10k"}) {
      write_gzip(set + "-images-idx3-ubyte.gz", idx({rows, 2, 2}, elements<std::uint8_t>(pixels)));
      write(set + "-labels-idx1-ubyte", idx({rows}, elements<std::uint8_t>(labels)));
    }
    write("x.npy", npy("<f4", "(90, 1)", elements<float>(x)));
    write("y.npy", npy("<f8", "(90,)", elements<double>(y)));
    write("float-labels.npy", npy("<f4", "(90,)", elements<float>(labels)));
    labels[0] = 15;
    write("new-label.npy", npy("<i8", "(90,)", elements<std::int64_t>(labels)));
  }

  /// `before` is shell text that precedes the command.
  Result run(const std::string& arguments, const std::string& before = "") const {
    const int status = std::system(message("cd '", path(), "' && (", before,
                                           " '" TROUPE_COMMAND "' ", arguments, ") >out 2>err")
                                       .c_str());
    return {WEXITSTATUS(status), read("out"), read("err")};
  }

  Result succeed(const std::string& arguments, const std::string& before = "") const {
    Result result = run(arguments, before);
    CAPTURE(arguments, result.err);
    REQUIRE(result.status == 0);
    return result;
  }

  nlohmann::json json(const std::string& arguments) const {
    return nlohmann::json::parse(succeed(arguments + " --json").out);
  }

  Result refuse(const std::string& arguments, const std::string& cause,
                const std::string& before = "") const {
    CAPTURE(arguments);
    Result result = run(arguments, before);
    CHECK((result.status == 1 || result.status == 2));
    CHECK(result.out.empty());
    CHECK_THAT(result.err, says("troupe: ") && says(cause));
    return result;
  }
};

}  // namespace troupe::test
