#pragma once

// Seeded RapidCheck properties inside Catch2.

#include <rapidcheck.h>

#include <sstream>

#include "support/catch.hpp"
#include "troupe/core/portable.hpp"

namespace troupe::test {

/// Inside a property: any number from `least` to `most`.
inline Index pick(Index least, Index most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

template <class Property>
void check_property(int cases, const Property& property) {
  rc::detail::TestParams params;
  params.seed = 3;
  params.maxSuccess = cases;
  const rc::detail::TestResult result =
      rc::detail::checkTestable(property, rc::detail::TestMetadata{}, params);
  std::ostringstream report;
  rc::detail::printResultMessage(result, report);
  INFO(report.str());
  CHECK(result.is<rc::detail::SuccessResult>());
}

}  // namespace troupe::test
