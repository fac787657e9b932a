file(GLOB sources CONFIGURE_DEPENDS src/*.cu src/*.cpp)
add_library(troupe_cuda STATIC ${sources})
add_library(troupe::cuda ALIAS troupe_cuda)
set_target_properties(troupe_cuda PROPERTIES EXPORT_NAME cuda POSITION_INDEPENDENT_CODE ON)

target_include_directories(
  troupe_cuda
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
troupe_pass_on_cuda_standard(troupe_cuda PUBLIC)

# cuBLAS is not linked: it is loaded when a GPU is first used.
target_link_libraries(troupe_cuda PUBLIC troupe::troupe CUDA::cudart_static ${CMAKE_DL_LIBS})
cmake_path(GET CUDA_cudart_static_LIBRARY PARENT_PATH libraries)
target_compile_definitions(troupe_cuda PRIVATE TROUPE_CUDA_LIBRARY_DIR="${libraries}")

# BasicView<const T> has a conversion to itself, which nvcc alone remarks on.
target_compile_options(troupe_cuda PUBLIC $<$<COMPILE_LANGUAGE:CUDA>:--diag-suppress=554>)
if(PROJECT_IS_TOP_LEVEL)
  set(strict -Xptxas=--warn-on-spills -Xcompiler=-Wall,-Wextra,-Wshadow
             $<$<BOOL:${TROUPE_WERROR}>:--Werror=all-warnings>)
  target_compile_options(troupe_cuda PUBLIC "$<BUILD_INTERFACE:$<$<COMPILE_LANGUAGE:CUDA>:${strict}>>")
endif()
