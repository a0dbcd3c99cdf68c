include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/lockstep)
set_target_properties(lockstep_divider PROPERTIES EXPORT_NAME divider)
set_target_properties(lockstep_nvrtc PROPERTIES EXPORT_NAME nvrtc)
install(TARGETS lockstep lockstep_divider lockstep_nvrtc EXPORT lockstep-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT lockstep-targets NAMESPACE lockstep:: DESTINATION ${package_dir})
install(DIRECTORY include/lockstep TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

# A program written against one release works with every later one.
write_basic_package_version_file(lockstep-config-version.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES cmake/lockstep-config.cmake cmake/lockstep-dependencies.cmake
              ${PROJECT_BINARY_DIR}/lockstep-config-version.cmake
        DESTINATION ${package_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME lockstep-${PROJECT_VERSION})
  include(CPack)
endif()
