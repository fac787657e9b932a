find_package(Catch2 REQUIRED)
find_package(rapidcheck REQUIRED)

add_library(troupe_test_support STATIC support/main.cpp)
target_include_directories(troupe_test_support PUBLIC .)
target_link_libraries(troupe_test_support PUBLIC troupe::troupe Catch2::Catch2 rapidcheck)
target_compile_definitions(troupe_test_support PUBLIC TROUPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Optimising Catch2 2 takes far longer than it saves.
target_compile_options(troupe_test_support PRIVATE -O0)

function(troupe_add_tests name)
  add_executable(${name}_tests ${ARGN})
  target_link_libraries(${name}_tests PRIVATE troupe_test_support $<TARGET_NAME_IF_EXISTS:troupe::io>)
  if(TARGET troupe_command)
    target_compile_definitions(${name}_tests PRIVATE TROUPE_COMMAND="$<TARGET_FILE:troupe_command>")
  endif()
  add_test(NAME ${name} COMMAND ${name}_tests)
endfunction()

# A program for each folder.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(FILTER sources EXCLUDE REGEX "^cuda/|^train/allocation_test")
list(TRANSFORM sources REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  set(own ${sources})
  list(FILTER own INCLUDE REGEX "^${folder}/")
  troupe_add_tests(${folder} ${own})
endforeach()

add_subdirectory(cuda)
