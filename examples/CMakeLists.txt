if(TROUPE_BUILD_COMMAND)
  # Files that are compiled as one share their work on the library's headers. Those of the shell
  # need no speed, and are linked last, so that the others' inline functions are the ones kept.
  add_library(troupe_command_shell OBJECT cli/export.cpp cli/files.cpp cli/inspect.cpp cli/main.cpp
                                          cli/pages.cpp)
  target_compile_options(troupe_command_shell PRIVATE $<$<CONFIG:Release>:-O1>)
  add_executable(troupe_command cli/device.cpp cli/compare.cpp cli/evaluate.cpp cli/predict.cpp
                                cli/train.cpp cli/training.cpp)
  set_target_properties(troupe_command PROPERTIES OUTPUT_NAME troupe)
  set_target_properties(troupe_command troupe_command_shell PROPERTIES UNITY_BUILD ON)
  set_source_files_properties(cli/device.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_link_libraries(troupe_command PRIVATE troupe_command_shell)
  target_link_libraries(troupe_command_shell PUBLIC troupe::io troupe::compiled CLI11::CLI11
                                                    $<TARGET_NAME_IF_EXISTS:troupe::mat>
                                                    $<TARGET_NAME_IF_EXISTS:troupe::onnx>)
  # The module lies at the same place beside the command, built or installed.
  set(mpi_folder ../libexec/troupe)
  target_compile_definitions(troupe_command_shell PUBLIC TROUPE_VERSION="${PROJECT_VERSION}"
                                                         TROUPE_MPI_MODULE="${mpi_folder}/mpi.so")
  target_link_libraries(troupe_command PRIVATE ${CMAKE_DL_LIBS})
  if(TARGET troupe::mpi)
    add_library(troupe_command_mpi MODULE cli/mpi/module.cpp)
    target_link_libraries(troupe_command_mpi PRIVATE troupe::mpi)
    set_target_properties(troupe_command_mpi PROPERTIES OUTPUT_NAME mpi PREFIX "" SUFFIX .so
      LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:troupe_command>/${mpi_folder})
    add_dependencies(troupe_command troupe_command_mpi)
  endif()
  if(TARGET troupe::cuda)
    target_link_libraries(troupe_command PRIVATE troupe::cuda)
    set_source_files_properties(cli/device.cpp PROPERTIES COMPILE_DEFINITIONS TROUPE_WITH_CUDA)
  endif()
endif()

# Each example takes no arguments and is quick, so it is a test too.
if(TROUPE_BUILD_TESTS)
  file(GLOB examples CONFIGURE_DEPENDS *.cpp)
  foreach(example IN LISTS examples)
    cmake_path(GET example STEM name)
    add_executable(example_${name} ${example})
    target_link_libraries(example_${name} PRIVATE troupe::io troupe::compiled)
    target_compile_options(example_${name} PRIVATE $<$<CONFIG:Release>:-O1>) # It builds sooner.
    add_test(NAME example_${name} COMMAND example_${name})
  endforeach()
endif()
