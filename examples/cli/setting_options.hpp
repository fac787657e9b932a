#pragma once

// An option for each of the library's settings, and `--config`.

#include <CLI/CLI.hpp>
#include <array>
#include <string>

#include "option_kinds.hpp"
#include "troupe/compare/grid.hpp"
#include "troupe/io/settings_json.hpp"

namespace troupe::cli {

/// Joins the lists of words that several uses of one option gave.
inline void join_words(Grid& grid, Axis axis) {
  with_fields(axis, [&]<class T>(auto, std::vector<T> Grid::*field) {
    if constexpr (std::same_as<T, Words>) {
      for (std::vector<Words>& all = grid.*field; all.size() > 1; all.pop_back()) {
        all[0].insert(all[0].end(), all.back().begin(), all.back().end());
      }
    }
  });
}

/// Adds one use of an option to the grid. CLI11 puts the option's name before what it throws.
inline void add_values(Grid& grid, const About& setting, const std::string& text, bool lists) {
  const std::string only_one = "takes one value; troupe compare takes several";
  const bool several = setting.kind != About::words && setting.kind != About::sizes &&
                       setting.kind != About::text && text.find(',') != std::string::npos;
  try {
    for (const auto part :
         several&& lists ? formatting::split(text, ',') : std::vector<std::string_view>{text}) {
      add_text(grid, setting.axis, part);
    }
  } catch (const NotAValue& error) {
    throw CLI::ValidationError(error.what() + (several && !lists ? ". It " + only_one : ""));
  }
  join_words(grid, setting.axis);
  if (!lists && count_on(grid, setting.axis) > 1) throw CLI::ValidationError(only_one);
}

/// With `lists`, each option takes several values.
inline void add_settings(CLI::App& app, Grid& grid, bool lists) {
  constexpr std::array groups{"Data", "Network", "Training", "Training"};
  constexpr std::array types{"", "N", "F", "NAME", "COLUMN", "LIST", "N,N"};
  for (const About& setting : all_settings) {
    const std::string flag = flag_of(setting.name);
    std::string help = setting.help;
    if (*setting.choices != '\0')
      help += ": " + joined(formatting::split(setting.choices, ','), ", ");
    CLI::Option* option = setting.kind == About::flag
                              ? app.add_flag(flag + ",!--no-" + flag.substr(2))
                              : app.add_option(flag)->type_name(types.at(setting.kind));
    option->description(help)->group(groups.at(setting.part))->take_all();
    option->each([&, lists](const std::string& text) { add_values(grid, setting, text, lists); });
  }
}

/// It must be the first option, so that it can fill in the others before they are read.
inline void add_config(CLI::App& app, Grid& grid, bool lists) {
  const auto read = [&, lists](const std::string& path) {
    for (const auto& [name, texts] : read_config(path)) {
      CLI::Option* option = app.get_option_no_throw(flag_of(name));
      if (option == nullptr || name == "config" || name == "help") {
        reject("--config", path, " has the key ", cells::quote(name), ", which is no option of ",
               app.get_name());
      }
      if (option->count() > 0) continue;
      const std::optional<Axis> axis = axis_named(name);
      for (const std::string& text : texts) {
        if (lists && axis && texts.size() > 1) {
          parsing(flag_of(name), [&] { add_text(grid, *axis, text); });
        } else {
          option->add_result(text);
        }
      }
    }
  };
  app.add_option_function<std::string>("--config", read,
                                       "A JSON object of options; the command line overrides it")
      ->type_name("FILE");
}

}  // namespace troupe::cli
