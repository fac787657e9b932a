# Protozero writes the protocol buffers of ONNX files. It is headers alone, with no CMake files.

include(FindPackageHandleStandardArgs)
find_path(protozero_INCLUDE_DIR protozero/pbf_writer.hpp)
find_package_handle_standard_args(protozero REQUIRED_VARS protozero_INCLUDE_DIR)

if(protozero_FOUND AND NOT TARGET protozero::protozero)
  add_library(protozero::protozero INTERFACE IMPORTED)
  target_include_directories(protozero::protozero INTERFACE ${protozero_INCLUDE_DIR})
endif()
