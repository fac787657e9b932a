#include "training.hpp"

#include "files.hpp"
#include "troupe/job/files.hpp"

namespace troupe::cli {

TrainingData read_training_data(const Options& options, const Facts& held) {
  DataFiles files{options.data, test_path(options), options.read, held};
  std::vector<std::string>& markers = files.read.spelling.missing;
  std::erase_if(markers, [&](const std::string& of) { return find_name(options.words, of) >= 0; });
  markers.insert(markers.end(), options.missing.begin(), options.missing.end());
  files.read.threads = options.device.threads;
  Settings settings = shared_by(options.grid);
  if (options.grid.target.size() > 1) settings.target = options.grid.target[0];
  return read_data(files, settings);
}

}  // namespace troupe::cli
