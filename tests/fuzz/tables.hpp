#pragma once

#include "fuzzer.hpp"
#include "troupe/io/csv/encoded_reader.hpp"
#include "troupe/io/csv/read_table.hpp"
#include "troupe/table/table_data.hpp"

/// Reads a table, learns its encoding, and reads it again as a model's samples.
inline void parse_table(const std::string& bytes) {
  using namespace troupe;
  ReadOptions options{.threads = 1};
  if (bytes.starts_with("\xFF\xFE")) options.format.encoding = "utf-16";
  const Table table = read_table(InputFile::of_bytes(bytes), options);
  for (const Column& column : table.columns) {
    require(!column.unusable.empty() || column.values.size() == table.rows);
  }

  const auto variant = static_cast<Index>(bytes.size());
  const TableData data = encode_table(
      table, {.target = "1"},
      {.bins = variant % 3 * 8, .validation = 0.2, .most_values = 1 + (variant % 2 << 20)});
  const ModelParts model{.task = data.training.task(),
                         .labels = data.training.labels(),
                         .label_names = data.label_names,
                         .table = data.encoding};
  try {
    check(data.encoding, data.training.features());
  } catch (const Error&) {
    require(false);
  }
  EncodedReader reader(model, InputFile::of_bytes(bytes), EncodedReader::Targets::needed,
                       options.format);
  const Matrix x = reader.next().x;
  require(find_not_finite(x.data(), x.size()) == nullptr);
}
