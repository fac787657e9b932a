# The library's header-only targets.

# Each is made and installed in any case, since its dependencies may come later. It has its public
# name, troupe::NAME, only where they are found now.
function(troupe_add_interface name)
  add_library(troupe_${name} INTERFACE)
  set_target_properties(troupe_${name} PROPERTIES EXPORT_NAME ${name})
  troupe_find(lack ${troupe_${name}_needs})
  if(lack STREQUAL "")
    target_link_libraries(troupe_${name} INTERFACE ${ARGN})
    add_library(troupe::${name} ALIAS troupe_${name})
  else()
    target_link_libraries(troupe_${name} INTERFACE "$<INSTALL_INTERFACE:${ARGN}>")
    troupe_say_without(troupe::${name} "${lack}")
  endif()
endfunction()

# troupe_find, for a program that links troupe::io too.
function(troupe_find_beside_io lack)
  set(missing troupe::io)
  if(TARGET troupe::io)
    troupe_find(missing ${ARGN})
  endif()
  set(${lack} "${missing}" PARENT_SCOPE)
endfunction()

troupe_find(lack Eigen3)
if(NOT lack STREQUAL "")
  message(FATAL_ERROR "troupe needs ${lack}. Debian's package is libeigen3-dev.")
endif()
find_package(Threads REQUIRED)

troupe_add_interface(troupe Eigen3::Eigen Threads::Threads)
target_compile_features(troupe_troupe INTERFACE cxx_std_20)
# On Windows g++ keeps AVX values on a stack that it does not align for them (its bug 54412).
set(mingw $<AND:$<PLATFORM_ID:Windows>,$<COMPILE_LANG_AND_ID:CXX,GNU>>)
target_compile_options(troupe_troupe INTERFACE $<${mingw}:-Wa,-muse-unaligned-vector-move>)
# Unoptimised, a file has more sections than a plain Windows object holds.
target_compile_options(troupe_troupe INTERFACE $<${mingw}:-Wa,-mbig-obj>)
target_include_directories(troupe_troupe INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)

troupe_add_interface(native troupe::troupe)
target_compile_options(troupe_native INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-march=native>)

troupe_add_interface(io troupe::troupe ZLIB::ZLIB nlohmann_json::nlohmann_json Iconv::Iconv)

troupe_add_interface(mat matio::matio)
target_compile_definitions(troupe_mat INTERFACE TROUPE_WITH_MATIO)

troupe_add_interface(onnx troupe::troupe protozero::protozero)
target_compile_definitions(troupe_onnx INTERFACE TROUPE_WITH_PROTOZERO)

troupe_add_interface(mpi troupe::troupe MPI::MPI_CXX)
