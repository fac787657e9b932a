foreach(way archive fetch_content)
  add_test(NAME package_${way} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/consume.sh ${way}
                                       ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  set_tests_properties(package_${way} PROPERTIES ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
endforeach()

if(TARGET troupe_command)
  add_test(NAME package_without COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/without.sh
                                        ${PROJECT_SOURCE_DIR})
  set_tests_properties(package_without PROPERTIES ENVIRONMENT CXX=${CMAKE_CXX_COMPILER} COST 100)
endif()
