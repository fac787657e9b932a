if(TROUPE_BUILD_COMMAND)
  find_package(CLI11 2 REQUIRED)
  file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
  add_executable(troupe_command ${sources})
  set_target_properties(troupe_command PROPERTIES OUTPUT_NAME troupe)
  target_link_libraries(troupe_command PRIVATE troupe::io CLI11::CLI11
                                               $<TARGET_NAME_IF_EXISTS:troupe::mat>
                                               $<TARGET_NAME_IF_EXISTS:troupe::onnx>)
  target_compile_definitions(troupe_command PRIVATE TROUPE_VERSION="${PROJECT_VERSION}")
  # The module lies at the same place beside the command, built or installed.
  set(mpi_folder ../libexec/troupe)
  target_compile_definitions(troupe_command PRIVATE TROUPE_MPI_MODULE="${mpi_folder}/mpi.so")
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
    target_compile_definitions(troupe_command PRIVATE TROUPE_WITH_CUDA)
  endif()
endif()

# Each example takes no arguments and is quick, so it is a test too.
if(TROUPE_BUILD_TESTS)
  file(GLOB examples CONFIGURE_DEPENDS *.cpp)
  foreach(example IN LISTS examples)
    cmake_path(GET example STEM name)
    add_executable(example_${name} ${example})
    target_link_libraries(example_${name} PRIVATE troupe::troupe
                                                  $<TARGET_NAME_IF_EXISTS:troupe::io>)
    add_test(NAME example_${name} COMMAND example_${name})
  endforeach()
endif()
