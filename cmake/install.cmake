include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/troupe)

# Each component has a file of its own, so that only its users need its dependencies.
function(troupe_install_component name)
  install(TARGETS ${ARGN} EXPORT troupe-${name} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT troupe-${name} NAMESPACE troupe:: DESTINATION ${package_folder})
endfunction()

install(DIRECTORY include/ TYPE INCLUDE)
troupe_install_component(core troupe_troupe troupe_native troupe_compiled)
foreach(part io mat onnx mpi)
  troupe_install_component(${part} troupe_${part})
endforeach()
if(TARGET troupe_cuda)
  install(DIRECTORY cuda/include/ TYPE INCLUDE)
  troupe_install_component(cuda troupe_cuda)
endif()
if(TARGET troupe_command)
  install(TARGETS troupe_command)
endif()
if(TARGET troupe_command_mpi)
  cmake_path(SET mpi_folder NORMALIZE ${CMAKE_INSTALL_BINDIR}/../libexec/troupe)
  install(TARGETS troupe_command_mpi DESTINATION ${mpi_folder})
endif()

write_basic_package_version_file(troupe-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/troupe-config.cmake cmake/dependencies.cmake cmake/Findmatio.cmake
              cmake/Findprotozero.cmake
              ${PROJECT_BINARY_DIR}/troupe-config-version.cmake DESTINATION ${package_folder})
install(FILES LICENSE TYPE DOC)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/archive.cmake)
endif()
