# The manual as a test. "Snippets" in docs/developing.md says how a page writes its code blocks.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(files ${CMAKE_CURRENT_BINARY_DIR}/files)

add_custom_command(OUTPUT snippets.cpp snippets.cu snippets.sh
                   COMMAND awk -f ${here}/snippets.awk ${pages}
                   DEPENDS snippets.awk ${pages} VERBATIM)
add_custom_command(OUTPUT files/patients.hpp
                   COMMAND bash ${here}/make_files.sh $<TARGET_FILE:troupe_command> ${files}
                   DEPENDS make_files.sh troupe_command VERBATIM)

# One file and no optimisation: the kernels take far longer to compile than the snippets to run.
add_executable(docs_snippets snippets.cpp files/patients.hpp)
target_include_directories(docs_snippets PRIVATE ${here} ${files})
target_compile_options(docs_snippets PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0 -Wno-shadow -Wno-unused>)
target_link_libraries(docs_snippets PRIVATE troupe::io troupe::compiled
                                            $<TARGET_NAME_IF_EXISTS:troupe::onnx>)
if(TARGET troupe::mpi)
  target_compile_definitions(docs_snippets PRIVATE SNIPPETS_MPI)
  target_link_libraries(docs_snippets PRIVATE troupe::mpi)
endif()
if(TARGET troupe::cuda)
  target_sources(docs_snippets PRIVATE snippets.cu)
  target_compile_definitions(docs_snippets PRIVATE SNIPPETS_GPU)
  target_link_libraries(docs_snippets PRIVATE troupe::cuda)
  list(GET CMAKE_CUDA_ARCHITECTURES 0 architecture)
  set_target_properties(docs_snippets PROPERTIES CUDA_ARCHITECTURES ${architecture})
endif()

add_test(NAME docs_cpp COMMAND docs_snippets ${files})
add_test(NAME docs_shell COMMAND bash ${here}/shell.sh $<TARGET_FILE_DIR:troupe_command> ${files}
                                 ${pages})
add_test(NAME docs_links COMMAND awk -f ${here}/links.awk ${pages})
set_tests_properties(docs_links PROPERTIES ENVIRONMENT LC_ALL=C)
