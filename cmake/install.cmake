include(CMakePackageConfigHelpers)

if(SKBUILD)
  install(TARGETS qnag_command RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
  return()
endif()
install(TARGETS qnag_command RUNTIME DESTINATION bin)

# The static library needs its dependencies at link time, so it is installed only beside installed ones.
if(NOT QNAG_FETCHED)
  install(TARGETS qnag EXPORT qnag-targets ARCHIVE DESTINATION lib)
  # The public API: the headers that docs/cpp.md names, and those that they include.
  foreach(header
      base/bits base/error base/interrupt base/precision base/team base/vectors expr/graph
      circuit/channel circuit/circuit circuit/gates circuit/noise circuit/observable pauli/packed_pauli qasm/qasm simulate/options
      optimize/bounded_objective optimize/bounds optimize/objective optimize/rule optimize/run optimize/settings
      optimize/state table/column problems/energy report/result runs/context runs/options runs/progress commands/requests
      commands/results commands/calls jobs/jobs)
    cmake_path(GET header PARENT_PATH folder)
    install(FILES src/qnag/${header}.h DESTINATION include/qnag/${folder})
  endforeach()
  install(EXPORT qnag-targets NAMESPACE qnag:: DESTINATION lib/cmake/qnag)
  configure_file(cmake/qnag-config.cmake.in qnag-config.cmake @ONLY)
  write_basic_package_version_file(qnag-config-version.cmake COMPATIBILITY SameMinorVersion)
  install(FILES ${PROJECT_BINARY_DIR}/qnag-config.cmake ${PROJECT_BINARY_DIR}/qnag-config-version.cmake
          DESTINATION lib/cmake/qnag)
endif()
