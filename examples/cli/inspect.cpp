// troupe inspect

#include "files.hpp"
#include "report.hpp"
#include "troupe/io/model_file/table.hpp"
#include "troupe/io/settings_json.hpp"

namespace troupe::cli {
namespace {

/// Lists each operation with the shape that it gives, and returns the last.
Shape report_operations(Report& report, const char* key, const char* title,
                        const Operations& operations, Shape shape) {
  auto& list = report["operations"][key] = Report::Value::array();
  if (!operations.empty()) report.heading(title);
  const std::vector<Shape> shapes = shapes_of(operations, shape);
  for (const Operation& operation : operations) {
    const Index number = std::ssize(list);
    shape = shapes[number + 1];
    Report::Value entry = {
        {"operation", operation.name()}, {"members", shape.members}, {"width", shape.width}};
    std::string settings;
    for (const auto& [name, value] : operation.settings()) {
      entry[name] = value;
      settings += message(", ", name, ' ', value);
    }
    for (const Index back : operation.reach()) entry["from"].push_back(number - back);
    if (operation.reach().size() > 1) settings += ", from values " + joined(entry["from"], " and ");
    list.push_back(std::move(entry));
    report.line(message("  ", operation.name()), shape.members, " x ", shape.width, settings);
  }
  return shape;
}

void report_columns(Report& report, const ModelParts& parts) {
  report["label_names"] = parts.label_names;
  report["table"] = model_file::store(*parts.table);
  report.line("target", joined(parts.table->targets, ", "));
  report.heading("Columns");
  for (const ColumnEncoding& column : parts.table->columns) {
    report.line("  " + column.name,
                model_file::column_types.at(static_cast<std::size_t>(column.type)),
                column.keys.empty() ? "" : message(", ", column.keys.size(), " known"));
  }
}

}  // namespace

void inspect(const Options& options) {
  const Model model = load_model(options.model);
  const ModelParts& parts = model.parts();
  Report report(options.json);
  const auto add = [&](const char* name, const auto& value) {
    report[name] = value;
    report.line(name, value);
  };
  add("task", name_of(model.task()));
  add("features", model.features());
  if (const ImageShape image = parts.image) {
    report["image"] = {image.height, image.width, image.channels};
    report.line("image", troupe::describe(image));
  }
  add("input_scale", parts.input_scale);
  add("outputs", model.outputs());
  add("members", model.members());
  add("parameters", model.parameters());
  report["labels"] = model.labels();
  if (!model.labels().empty()) report.line("labels", joined(label_names(model), ", "));
  if (parts.table) report_columns(report, parts);
  report["settings"] = json_of(parts.settings);
  if (!parts.settings.empty()) report.heading("Settings");
  for (const auto& [name, text] : parts.settings) report.line("  " + name, text);

  const Shape input =
      report_operations(report, "inputs", "Inputs", parts.inputs, {1, model.features()});
  const Shape one{1, model.outputs()};
  const Shape outputs = report_operations(report, "members", "Members", parts.members, input);
  report_operations(report, "gate", "Gate", parts.gate, input);
  report_operations(report, "head", "Head", parts.head, model.has_gate() ? one : outputs);
  report_operations(report, "units", "Units", parts.units, one);
  report.print();
}

}  // namespace troupe::cli
