// Trains on a table with one call, and predicts for rows of named values.

#include <iostream>
#include <string>
#include <troupe/analysis/disagreement.hpp>
#include <troupe/io.hpp>
#include <troupe/troupe.hpp>

using namespace troupe;

/// Stands in for a file: `read_table("flats.csv")` reads one.
InputFile flats() {
  std::string text = "id,area,district,rent\n";
  for (int id = 0; id < 300; ++id) {
    const int area = 30 + id * 37 % 90;
    const bool central = id % 4 == 0;
    text += message(id, ',', area, central ? ",Centre," : ",Harbour,", area * (central ? 20 : 12),
                    '\n');
  }
  return InputFile::of_bytes(text);
}

int main() {
  const Model model = fit(read_table(flats()), {.target = "rent"});

  const Row flat{{"district", "Centre"}, {"area", 50}};
  const double rent = model.predict_row(flat).value;
  std::cout << "rent " << rent << ", members' spread " << disagreement(model, model.encode(flat))
            << '\n';
  return rent > 900 && rent < 1100 ? 0 : 1;
}
