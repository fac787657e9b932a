#pragma once

// The safetensors container, for float32: the length of a JSON header in 8 little-endian bytes, the
// header, and then the tensors in row-major order, with no gaps.

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "troupe/io/input_file.hpp"
#include "troupe/io/json.hpp"

namespace troupe {

struct Safetensors {
  struct Entry {
    std::vector<Index> shape;
    /// Its place in `data`.
    Index begin;
    Index end;
  };

  /// The format's own limit.
  static constexpr std::uint64_t largest_header = 100'000'000;

  std::map<std::string, std::string> metadata;
  std::map<std::string, Entry> tensors;
  std::string data;

  std::string_view bytes_of(const Entry& entry) const {
    return std::string_view(data).substr(entry.begin, entry.end - entry.begin);
  }

  /// All of the file that comes before `data`.
  std::string header() const {
    Json all = {{"__metadata__", metadata}};
    for (const auto& [name, entry] : tensors) {
      all[name] = {
          {"dtype", "F32"}, {"shape", entry.shape}, {"data_offsets", {entry.begin, entry.end}}};
    }
    std::string text = all.dump();
    // Padding keeps the tensors aligned for readers that map the file.
    text.resize(round_up(std::ssize(text), 8), ' ');
    const std::uint64_t length = text.size();
    expect(length <= largest_header, "save", "the header's length", length, "at most 100 MB");
    return std::string(reinterpret_cast<const char*>(&length), sizeof length) + text;
  }

  /// Reads and checks the header, and no more. `noun` is what the file should be.
  static Safetensors read_header(InputFile& file, const char* noun) {
    std::uint64_t length = 0;
    file.read_exactly(&length, sizeof length, "its header");
    if (length > largest_header || (!file.peek(1).empty() && file.peek(1) != "{")) {
      fail(file.name(), "is not a ", noun, "; expected a safetensors file");
    }
    const Json json = parse_json(file.read_string(static_cast<Index>(length), "its header"),
                                 file.name(), "its header");
    const JsonField header(json, file.name(), "header");
    Safetensors result;
    for (const std::string& name : header.keys()) {
      const JsonField field = header[name];
      if (name == "__metadata__") {
        for (const std::string& key : field.keys()) result.metadata[key] = field[key].text();
      } else {
        result.tensors[name] = entry_from(field);
      }
    }
    return result;
  }

  /// Reads the rest of the file.
  void read_data(InputFile& file) {
    std::vector<std::pair<Index, Index>> spans;
    spans.reserve(tensors.size());
    for (const auto& [name, entry] : tensors) spans.emplace_back(entry.begin, entry.end);
    std::ranges::sort(spans);
    Index size = 0;
    for (const auto& [begin, end] : spans) {
      if (begin != size) fail(file.name(), "is damaged: its tensors overlap or leave a gap");
      size = end;
    }
    data = file.read_string(size, "its weights");
    file.close();
  }

 private:
  static Entry entry_from(const JsonField& field) {
    field["dtype"].require(field["dtype"].text() == "F32", "F32");
    std::vector<Index> shape = field["shape"].integers(1, largest_size);
    const std::vector<Index> offsets = field["data_offsets"].integers(0, Index{1} << 50);
    field["data_offsets"].require(offsets.size() == 2, "two offsets");
    double bytes = sizeof(float);
    for (const Index extent : shape) bytes *= static_cast<double>(extent);
    field["shape"].require(bytes == static_cast<double>(offsets[1] - offsets[0]),
                           "a shape that fills its data_offsets");
    return {std::move(shape), offsets[0], offsets[1]};
  }
};

}  // namespace troupe
