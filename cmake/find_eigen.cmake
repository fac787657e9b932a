# Asking for 3.4 would refuse Eigen 5, so ask for no version and check it here. A project that has
# already made the target, as with FetchContent, keeps its own.
if(NOT TARGET Eigen3::Eigen)
  find_package(Eigen3 REQUIRED NO_MODULE)
  if(Eigen3_VERSION VERSION_LESS 3.4)
    message(FATAL_ERROR "troupe needs Eigen 3.4 or later, but found ${Eigen3_VERSION}")
  endif()
endif()
