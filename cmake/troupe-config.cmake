# find_package(troupe [COMPONENTS io mat onnx mpi cuda]).
# troupe::troupe, troupe::compiled and troupe::native always come.

cmake_policy(VERSION 3.21...3.31)
include(CMakeFindDependencyMacro)
include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)

troupe_find(troupe_lack Eigen3)
if(NOT troupe_lack STREQUAL "")
  set(troupe_FOUND FALSE)
  set(troupe_NOT_FOUND_MESSAGE "troupe needs ${troupe_lack}.")
  return()
endif()
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/troupe-core.cmake)

foreach(troupe_part IN LISTS troupe_FIND_COMPONENTS)
  set(troupe_lack "an installation of troupe that includes it")
  if(EXISTS ${CMAKE_CURRENT_LIST_DIR}/troupe-${troupe_part}.cmake)
    troupe_find(troupe_lack ${troupe_${troupe_part}_needs})
  endif()

  set(troupe_${troupe_part}_FOUND FALSE)
  if(troupe_lack STREQUAL "")
    include(${CMAKE_CURRENT_LIST_DIR}/troupe-${troupe_part}.cmake)
    set(troupe_${troupe_part}_FOUND TRUE)
  elseif(troupe_FIND_REQUIRED_${troupe_part})
    set(troupe_FOUND FALSE)
    set(troupe_NOT_FOUND_MESSAGE "The component ${troupe_part} needs ${troupe_lack}.")
  elseif(NOT troupe_FIND_QUIETLY)
    troupe_say_without(troupe::${troupe_part} "${troupe_lack}")
  endif()
endforeach()

if(TARGET troupe::cuda)
  troupe_pass_on_cuda_standard(troupe::cuda INTERFACE)
endif()
