#include "fuzzer.hpp"
#include "troupe/io/model_file.hpp"

using namespace troupe;

namespace {

/// Makes a file with the right checksum from a description, with weights for the tensors it names.
std::string file_for(const std::string& description) {
  Safetensors file;
  const Json json = parse_json(description, "input", "its description");
  const JsonField root(json, "input", "description");
  for (const auto& [list, member] : operation_lists) {
    if (!root.has(list)) continue;
    for (const JsonField& operation : root[list].list()) {
      for (const JsonField& tensor : operation["tensors"].list()) {
        const std::vector<Index> shape = tensor["shape"].integers(1, 20);
        tensor["shape"].require(shape.size() == 3, "three numbers");
        const Index begin = std::ssize(file.data);
        file.data.append(sizeof(float) * shape[0] * shape[1] * shape[2], '\x3e');
        file.tensors[tensor["name"].text()] = {shape, begin, std::ssize(file.data)};
      }
    }
  }
  file.metadata = {{"format", "troupe"},
                   {"version", root.has("inputs") ? "2" : "1"},
                   {"description", json.dump()}};
  file.metadata["checksum"] = model_file::checksum(file);
  return file.header() + file.data;
}

}  // namespace

/// Input is a whole file or, since no change to one gets past its checksum, a description.
void parse(const std::string& bytes) {
  const Model model = load(InputFile::of_bytes(bytes.starts_with("{\"") ? file_for(bytes) : bytes));
  if (model.features() > 1000) return;
  model.predict(Matrix::Ones(2, model.features()), Cpu(1));
  model.member_outputs(Matrix::Ones(2, model.features()), Cpu(1));
  if (!model.parts().table) return;
  for (const char* cell : {"", "1e30", "2024-01-31"}) {
    Row row;
    for (const ColumnEncoding& column : model.parts().table->columns) {
      row.emplace_back(column.name, cell);
    }
    model.predict_row(row, Cpu(1));
  }
}
