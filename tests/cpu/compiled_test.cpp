// Which kernels a program gets from troupe::compiled.

#include "support/catch.hpp"
#include "troupe/cpu/device.hpp"
#include "troupe/layers/activation.hpp"

namespace troupe::test::compiled_test {
namespace {

template <auto kernel>
bool is_in_library() {
  return cpu::best<kernel>() != kernel;
}

struct OwnFormula : SiluFormula {};

TEMPLATE_TEST_CASE("built-in policies' kernels come from the library, and others' do not", "[cpu]",
                   SiluFormula, OwnFormula) {
  using Slope = cpu::OverTerms<SlopeOf<TestType>>;
  CHECK(is_in_library<cpu::map<Slope, ConstView, ConstView>>() ==
        std::same_as<TestType, SiluFormula>);
}

}  // namespace
}  // namespace troupe::test::compiled_test
