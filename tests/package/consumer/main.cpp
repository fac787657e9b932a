#include <troupe/troupe.hpp>

using namespace troupe;

int main() {
  const Matrix x = Matrix::Random(2000, 8);
  const Eigen::VectorXi y =
      (x.col(0).array() > 0).cast<int>() + 2 * (x.col(1).array() > 0).cast<int>();

  Ensemble net{5, Sequential{Dense{100}, Relu{}}, Kwta{.keep = 0.75}};
  Model model = fit(net, classification(x, y), Sgd{.rate = 0.1f}, {.epochs = 20, .seed = 42});
  Matrix probabilities = model.predict(x);
  Eigen::VectorXi labels = model.classify(x);

  const Index right = (labels.array() == y.array()).count();
  return probabilities.cols() == 4 && right > 1900 ? 0 : 1;
}
