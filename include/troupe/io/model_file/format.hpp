#pragma once

// What models and checkpoints share: a safetensors file whose metadata holds a kind, a version, a
// description and a checksum.

#include <array>
#include <filesystem>
#include <string>
#include <utility>

#include "troupe/io/atomic_file.hpp"
#include "troupe/io/checksum.hpp"
#include "troupe/io/safetensors.hpp"
#include "troupe/model/parts.hpp"

namespace troupe::model_file {

/// A kind of file. Checkpoints are the other.
struct Format {
  const char* name;
  const char* noun;
};

inline constexpr Format format{"troupe", "model"};

/// What is written. Version 1 is read too.
inline constexpr const char* version = "2";

/// Of the description, then of the tensors in the order of their names.
inline std::string checksum(const Safetensors& file) {
  Checksum sum;
  sum.add(file.metadata.at("description"));
  for (const auto& [name, entry] : file.tensors) sum.add(file.bytes_of(entry));
  return sum.text();
}

inline void seal(Safetensors& file, Format kind, const Json& description) {
  file.metadata = {
      {"format", kind.name}, {"version", version}, {"description", description.dump()}};
  file.metadata["checksum"] = checksum(file);
}

inline void write(const Safetensors& contents, const std::filesystem::path& path) {
  AtomicFile file(path);
  file.write(contents.header());
  file.write(contents.data);
  file.commit();
}

/// Reads a file that is ours, of a version that we know, and whole.
inline Safetensors read_verified(InputFile& input, Format kind) {
  Safetensors file = Safetensors::read_header(input, kind.noun);
  if (const std::string& found = file.metadata["format"]; found != kind.name) {
    fail(input.name(), "is a safetensors file, but not a troupe ", kind.noun,
         found.empty() ? "" : ": its format is " + found);
  }
  if (const std::string& found = file.metadata["version"]; found != version && found != "1") {
    fail(input.name(), "its format version is ", found, "; expected 1 or ", version,
         ". A newer troupe may read it");
  }
  file.read_data(input);
  if (!file.metadata.contains("description") || file.metadata["checksum"] != checksum(file)) {
    fail(input.name(), "is damaged: its checksum does not match its description and weights");
  }
  return file;
}

}  // namespace troupe::model_file
