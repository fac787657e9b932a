// troupe export

#include "files.hpp"
#include "troupe/io/export/header.hpp"

#ifdef TROUPE_WITH_PROTOZERO
#include "troupe/io/export/onnx.hpp"
#endif

namespace troupe::cli {

void export_model(const Options& options) {
  if (!options.onnx && !options.header) fail("export", "expected --onnx FILE or --header FILE");
  const Model model = load_model(options.model);
  // Neither file is written unless both can be.
  if (options.onnx) expect_output("--onnx", *options.onnx, {options.model});
  if (options.header) expect_output("--header", *options.header, {options.model});
  if (options.onnx && options.onnx == options.header) {
    fail("--header", *options.header, " is also the file for --onnx; expected another path");
  }
  if (options.onnx) {
#ifdef TROUPE_WITH_PROTOZERO
    export_onnx(model, *options.onnx);
#else
    fail("--onnx", "this build lacks protozero; install libprotozero-dev and build again");
#endif
  }
  if (options.header) export_header(model, *options.header);
}

}  // namespace troupe::cli
