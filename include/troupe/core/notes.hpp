#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

namespace troupe {

/// Settings that change training but do not show in its model, such as a rate of dropout. A
/// checkpoint is resumed only if they are the same. Names are string literals, and may repeat.
using Notes = std::vector<std::pair<const char*, double>>;

/// Texts by name, such as the values of settings.
using Facts = std::map<std::string, std::string>;

/// What an optimizer or a sampler says of itself in its optional `Notes notes() const`.
template <class Policy>
Notes notes_of(const Policy& policy) {
  if constexpr (requires { policy.notes(); }) {
    return policy.notes();
  } else {
    return {};
  }
}

}  // namespace troupe
