#pragma once

// All files. It needs zlib and nlohmann-json; troupe/io/model_file.hpp has `save` and `load` alone.

#include "troupe/analysis/compare.hpp"
#include "troupe/compare/comparison_text.hpp"
#include "troupe/compare/results_file.hpp"
#include "troupe/io/array_data.hpp"
#include "troupe/io/checkpoint.hpp"
#include "troupe/io/csv/encoded_reader.hpp"
#include "troupe/io/csv/read_table.hpp"
#include "troupe/io/csv/write_cell.hpp"
#include "troupe/io/export/header.hpp"
#include "troupe/io/image_folder.hpp"
#include "troupe/io/model_file.hpp"
#include "troupe/io/sample_reader.hpp"
#include "troupe/io/settings_json.hpp"
#include "troupe/job.hpp"
#include "troupe/job/files.hpp"
