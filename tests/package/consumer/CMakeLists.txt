# A user's project, set up as docs/building.md shows.
cmake_minimum_required(VERSION 3.21)
set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build")
project(consumer CXX)

if(DEFINED REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(troupe GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(troupe)
else()
  find_package(troupe 0.1 REQUIRED ${COMPONENTS})
  list(TRANSFORM COMPONENTS PREPEND troupe::)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE troupe::troupe troupe::native ${COMPONENTS})

add_executable(portable EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(portable PRIVATE troupe::compiled)
