// Part of check.py's program. It includes nothing but exported headers, so its undefined symbols
// are all that those need.

#include "cnn_kwta.hpp"
#include "other/bits.hpp"
#include "table.hpp"

using namespace troupe_models;

bool predict_image(const float* image, float* output, cnn_kwta::Scratch& scratch) {
  return cnn_kwta::predict(image, output, scratch);
}

int classify_row(double price, table::Scratch& scratch) {
  table::Row row;
  row.unit_price = price;
  row.class_ = "Yes";
  float output[table::output_count];
  return table::predict(row, output, scratch) ? table::most_probable(output) : -1;
}

/// This `bits` is another model than the rest of the program's: it gives the place of the largest.
float namesake() {
  const float input[] = {0, 1, 5, 2};
  float output = 0;
  bits::Scratch scratch;
  return bits::predict(input, &output, scratch) ? output : -1;
}
