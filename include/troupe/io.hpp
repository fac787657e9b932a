#pragma once

// All files. It needs zlib and nlohmann-json; troupe/io/model_file.hpp has `save` and `load` alone.

#include "troupe/io/array_data.hpp"
#include "troupe/io/checkpoint.hpp"
#include "troupe/io/comparison_text.hpp"
#include "troupe/io/export/header.hpp"
#include "troupe/io/image_folder.hpp"
#include "troupe/io/model_file.hpp"
#include "troupe/io/results_file.hpp"
#include "troupe/io/sample_reader.hpp"
#include "troupe/io/table/encoded_reader.hpp"
#include "troupe/io/table/read_table.hpp"
#include "troupe/io/table/write_cell.hpp"
