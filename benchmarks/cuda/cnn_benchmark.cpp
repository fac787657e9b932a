// Times training steps of the convolutional network on a GPU, and prints a line of JSON for each.
// benchmarks/peers/gpu_cnn.py times PyTorch on the same.

#include <cstdio>
#include <exception>

#include "support/noise.hpp"
#include "timing.hpp"
#include "troupe/cuda.hpp"
#include "troupe/troupe.hpp"

using namespace troupe;

int main() try {
  constexpr Index batch = 128;
  constexpr Index steps = 256;
  constexpr ImageShape shape{32, 32, 3};
  const ByteMatrix bytes =
      (test::noise(steps * batch, shape.size()).cwiseAbs() * 60).cast<unsigned char>();
  const Dataset data =
      classification(images(Pixels{bytes}, shape), Eigen::VectorXi::LinSpaced(steps * batch, 0, 9));
  for (const double width : {1.0, 0.25}) {
    for (const Precision precision : {Precision::float32, Precision::bfloat16}) {
      Trainer<Cuda> trainer(cnn(width, ProbablyOut{.group = 2}), data, Adam{},
                            {.epochs = 200, .batch = batch, .precision = precision});
      const std::string name = message("width ", width, ", group 2, batch ", batch,
                                       precision == Precision::bfloat16 ? ", bfloat16" : "");
      benchmarks::report("cnn", name, "troupe", steps, [&] {
        trainer.start_epoch();
        while (trainer.steps_left() > 0) trainer.step();
        trainer.finish_epoch();
      });
    }
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
