include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/troupe)

# Each component has a file of its own, so that only its users need its dependencies.
function(troupe_install_component name)
  install(TARGETS ${ARGN} EXPORT troupe-${name} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT troupe-${name} NAMESPACE troupe:: DESTINATION ${package_folder})
endfunction()

install(DIRECTORY include/ TYPE INCLUDE)
troupe_install_component(core troupe_troupe troupe_native)
if(TARGET troupe_io)
  troupe_install_component(io troupe_io)
endif()
if(TARGET troupe_mat)
  troupe_install_component(mat troupe_mat)
endif()
if(TARGET troupe_onnx)
  troupe_install_component(onnx troupe_onnx)
endif()
if(TARGET troupe_cuda)
  install(DIRECTORY cuda/include/ TYPE INCLUDE)
  troupe_install_component(cuda troupe_cuda)
endif()
if(TARGET troupe_command)
  install(TARGETS troupe_command)
endif()

write_basic_package_version_file(troupe-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/troupe-config.cmake cmake/find_eigen.cmake cmake/Findmatio.cmake
              cmake/Findprotozero.cmake
              ${PROJECT_BINARY_DIR}/troupe-config-version.cmake DESTINATION ${package_folder})
install(FILES LICENSE TYPE DOC)
