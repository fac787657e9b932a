# These tests run the compiler themselves, to read what it says.
set(folders $<TARGET_PROPERTY:Eigen3::Eigen,INTERFACE_INCLUDE_DIRECTORIES>)
set(compiler ${CMAKE_CXX_COMPILER} -std=c++20 -I${PROJECT_SOURCE_DIR}/include
             "-isystem$<JOIN:${folders},$<SEMICOLON>-isystem>")

function(troupe_add_diagnostic name)
  add_test(NAME ${name} COMMAND bash ${name}.sh ${compiler} COMMAND_EXPAND_LISTS
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endfunction()

troupe_add_diagnostic(wrong_policies)
if(CMAKE_SYSTEM_NAME STREQUAL Linux AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  troupe_add_diagnostic(mixed_settings)
endif()
