# The program with its manual and examples, and the engine, the store and the input as a CMake package.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS precedent COMPONENT program)
install(FILES packaging/precedent.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT program)
install(FILES packaging/completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME precedent COMPONENT program)
install(DIRECTORY config/ DESTINATION ${CMAKE_INSTALL_DATADIR}/precedent COMPONENT program)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT program)
install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT program)

# The program takes its compiler's runtime with it, in a folder where nothing else looks.
if(private_runtime)
  set(runtime_home ${CMAKE_INSTALL_LIBDIR}/precedent)
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR} OUTPUT_VARIABLE to_lib)
  set_target_properties(precedent PROPERTIES INSTALL_RPATH $ORIGIN/${to_lib}/precedent)
  foreach(library IN LISTS private_runtime)
    cmake_path(GET library FILENAME name)
    file(REAL_PATH ${library} library)
    # CPack strips only targets, and nine tenths of these may be debugging information.
    set(stripped ${PROJECT_BINARY_DIR}/runtime/${name})
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/runtime)
    install(CODE "execute_process(COMMAND \"${CMAKE_STRIP}\" --strip-unneeded -o \"${stripped}\" \"${library}\"
                                  COMMAND_ERROR_IS_FATAL ANY)" COMPONENT program)
    install(FILES ${stripped} DESTINATION ${runtime_home} COMPONENT program)
  endforeach()
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/precedent)
set_target_properties(precedent_engine PROPERTIES EXPORT_NAME engine)
set_target_properties(precedent_store PROPERTIES EXPORT_NAME store)
set_target_properties(precedent_input PROPERTIES EXPORT_NAME input)
install(TARGETS precedent_engine precedent_store precedent_input EXPORT targets COMPONENT library
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/precedent)
install(DIRECTORY engine store DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/precedent COMPONENT library
        FILES_MATCHING PATTERN *.hpp)
install(DIRECTORY api/input DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/precedent/api COMPONENT library
        FILES_MATCHING PATTERN *.hpp)
install(EXPORT targets NAMESPACE precedent:: DESTINATION ${package_folder} COMPONENT library)
write_basic_package_version_file(precedent-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/precedent-config.cmake cmake/library-dependencies.cmake
              ${PROJECT_BINARY_DIR}/precedent-config-version.cmake
        DESTINATION ${package_folder} COMPONENT library)

# Only the Debian package has these, whose paths are fixed.
install(FILES packaging/precedent.service DESTINATION /lib/systemd/system COMPONENT service EXCLUDE_FROM_ALL)
install(FILES packaging/precedent.toml packaging/environment DESTINATION /etc/precedent COMPONENT service
        EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "Precedent maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Scores card charges by how well each card's past reconstructs them")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL program service)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION misc)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "adduser, tzdata")
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA packaging/debian/* packaging/conffiles)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
