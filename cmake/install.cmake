include(CMakePackageConfigHelpers)

if(SKBUILD)
  install(TARGETS qnag_command RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
  return()
endif()
install(TARGETS qnag_command RUNTIME DESTINATION bin)

# The static library needs its dependencies at link time, so it is installed only beside installed ones.
if(NOT QNAG_FETCHED)
  install(TARGETS qnag EXPORT qnag-targets ARCHIVE DESTINATION lib)
  install(DIRECTORY src/qnag DESTINATION include FILES_MATCHING PATTERN *.h PATTERN *-inl.h EXCLUDE)
  install(EXPORT qnag-targets NAMESPACE qnag:: DESTINATION lib/cmake/qnag)
  configure_file(cmake/qnag-config.cmake.in qnag-config.cmake @ONLY)
  write_basic_package_version_file(qnag-config-version.cmake COMPATIBILITY SameMinorVersion)
  install(FILES ${PROJECT_BINARY_DIR}/qnag-config.cmake ${PROJECT_BINARY_DIR}/qnag-config-version.cmake
          DESTINATION lib/cmake/qnag)
endif()
