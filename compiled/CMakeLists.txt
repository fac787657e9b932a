# troupe::compiled. As a subproject it is built only if something links it.

add_library(troupe_compiled STATIC choice.cpp calls.cpp)
add_library(troupe::compiled ALIAS troupe_compiled)
set_target_properties(troupe_compiled PROPERTIES EXPORT_NAME compiled UNITY_BUILD OFF
                      POSITION_INDEPENDENT_CODE ON)
target_link_libraries(troupe_compiled PUBLIC troupe::troupe)
target_compile_definitions(troupe_compiled PUBLIC TROUPE_COMPILED)

function(troupe_compile_kernels name)
  add_library(troupe_kernels_${name} OBJECT EXCLUDE_FROM_ALL kernels.cpp)
  target_link_libraries(troupe_kernels_${name} PRIVATE troupe::troupe)
  target_compile_definitions(troupe_kernels_${name} PRIVATE TROUPE_ENTRY=troupe_${name})
  target_compile_options(troupe_kernels_${name} PRIVATE ${ARGN})
  set_target_properties(troupe_kernels_${name} PROPERTIES UNITY_BUILD OFF
                        POSITION_INDEPENDENT_CODE ON)
endfunction()

# A linker keeps any one copy of an inline function, be it ours, Eigen's or the standard library's.
# So each instruction set's symbols are made local, and the groups that a linker merges dissolved.
function(troupe_isolate_kernels name)
  troupe_compile_kernels(${name} -march=x86-64 ${ARGN} -fno-lto -fvisibility=hidden
                         $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}$<CONFIG>.o)
  add_custom_command(OUTPUT ${object} VERBATIM
                     COMMAND ${CMAKE_OBJCOPY} --keep-global-symbol=troupe_${name}
                             --remove-section=.group $<TARGET_OBJECTS:troupe_kernels_${name}> ${object}
                     DEPENDS troupe_kernels_${name} $<TARGET_OBJECTS:troupe_kernels_${name}>)
  target_sources(troupe_compiled PRIVATE ${object})
endfunction()

if(TROUPE_DISPATCH AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64)$"
   AND CMAKE_EXECUTABLE_FORMAT STREQUAL ELF)
  # choice.cpp asks the processor for each of these.
  set(avx2 -mavx2 -mfma -mbmi -mbmi2)
  troupe_isolate_kernels(sse2)
  troupe_isolate_kernels(avx2 ${avx2})
  troupe_isolate_kernels(avx512 ${avx2} -mavx512f -mavx512dq -mavx512bw -mavx512vl)
  # Linters and editors need the file only once.
  set_target_properties(troupe_kernels_sse2 troupe_kernels_avx2 PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_compile_definitions(troupe_compiled PRIVATE TROUPE_DISPATCH)
  target_compile_options(troupe_compiled PRIVATE -march=x86-64)
else()
  troupe_compile_kernels(own)
  target_sources(troupe_compiled PRIVATE $<TARGET_OBJECTS:troupe_kernels_own>)
endif()
