# `cpack` packs what `cmake --install` installs. The name says what the command needs to run.
string(TOLOWER ${CMAKE_SYSTEM_NAME} system)
set(CPACK_PACKAGE_FILE_NAME troupe-${PROJECT_VERSION}-${system}-${TROUPE_MARCH})
set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
