#pragma once

// The formats that data comes in and that we do not read, each with the way out.

#include <algorithm>
#include <array>
#include <string_view>

#include "troupe/io/input_file.hpp"

namespace troupe {

/// Throws if the file is of one of them.
inline void refuse_other_formats(InputFile& file) {
  using namespace std::string_view_literals;
  struct Format {
    std::string_view signature;
    const char* name;
    const char* way_out;
    std::size_t at = 0;
  };
  constexpr const char* pandas = "convert it to CSV, as pandas does with to_csv";
  constexpr const char* sheet = "save the sheet as CSV in UTF-8";
  constexpr const char* own = "export it as CSV from the program that made it";
  constexpr const char* unpack = "unpack it, and name the file inside";
  constexpr const char* pictures = "save the pictures as one NPY array";
  static constexpr std::array formats{
      Format{"PAR1\x15", "a Parquet file", pandas},
      Format{"ARROW1\0"sv, "an Arrow or Feather file", pandas},
      Format{"ORC\x0A"sv, "an ORC file", pandas},
      Format{"ORC\x11"sv, "an ORC file", pandas},
      Format{"Obj\x01", "an Avro file", pandas},
      Format{"\x89HDF", "an HDF5 file", "save its table as CSV, or its arrays as NPY"},
      Format{"SQLite format 3\0"sv, "an SQLite database", own},
      Format{"\xD0\xCF\x11\xE0", "an Excel workbook", sheet},
      Format{"mimetypeapplication/vnd.oasis", "an OpenDocument spreadsheet", sheet, 30},
      Format{"X\n\0\0\0"sv, "an RDS file", "save it with write.csv in R"},
      Format{"RDX3\n", "an RData file", "save it with write.csv in R"},
      Format{"RDX2\n", "an RData file", "save it with write.csv in R"},
      Format{"$FL2@", "an SPSS file", own},
      Format{"<stata_dta>", "a Stata file", own},
      Format{"\xC2\xEA\x81\x60", "a SAS file", own, 12},
      Format{"HEADER RECORD*******", "a SAS file", own},
      Format{"%PDF-", "a PDF document", "copy its table into a CSV file"},
      Format{"<?xml", "an XML document", pandas},
      Format{"<!DOCTYPE", "an HTML page",
             "download the data itself, and not the page that shows it"},
      Format{"<!doctype", "an HTML page",
             "download the data itself, and not the page that shows it"},
      Format{"version https://git-lfs", "a Git LFS pointer", "fetch the data with git lfs pull"},
      Format{"\x89PNG", "a PNG picture", pictures},
      Format{"\xFF\xD8\xFF", "a JPEG picture", pictures},
      Format{"\3757zXZ", "an xz archive", "unpack it with xz -d"},
      Format{"1AY&SY", "a bzip2 archive", "unpack it with bzip2 -d", 4},
      Format{"\x28\xB5\x2F\xFD", "a Zstandard archive", "unpack it with zstd -d"},
      Format{"7z\xBC\xAF", "a 7-Zip archive", unpack},
      Format{"Rar!\x1A", "a RAR archive", unpack},
      Format{"ustar\0"sv, "a tar archive", unpack, 257},
      Format{"ustar  \0"sv, "a tar archive", unpack, 257}};
  const std::string_view start = file.peek(4096);
  const auto refuse = [&](const char* name, const char* way_out) {
    fail(file.name(), "is ", name, ", which troupe does not read; ", way_out);
  };
  for (const auto& [signature, name, way_out, at] : formats) {
    if (start.substr(std::min(at, start.size())).starts_with(signature)) refuse(name, way_out);
  }
  const auto holds = [&](std::string_view part) {
    return start.find(part) != std::string_view::npos;
  };
  if (start.starts_with("PK\x03\x04")) {
    if (holds("[Content_Types].xml") || holds("docProps/") || holds("xl/w") || holds("_rels/"))
      refuse("an Excel workbook", sheet);
    refuse(holds(".npy") ? "an NPZ archive" : "a ZIP or NPZ archive", unpack);
  }
  if (start.starts_with('\x80') && start.size() > 1 && start[1] >= 2 && start[1] <= 5) {
    refuse("a Python pickle, as in CIFAR's Python edition",
           "take CIFAR's binary edition, or save the data as CSV or NPY");
  }
  const std::size_t inside = start.find_first_not_of("[{ \t\r\n");
  if (inside != std::string_view::npos && start[inside] == '"' && start.find('{') < inside &&
      holds("\":")) {
    refuse("JSON", pandas);
  }
}

}  // namespace troupe
