# Only the readers and the layers below them, so that this builds quickly.
file(GLOB reader_sources ${PROJECT_SOURCE_DIR}/src/qnag/base/*.cc ${PROJECT_SOURCE_DIR}/src/qnag/expr/*.cc
     ${PROJECT_SOURCE_DIR}/src/qnag/circuit/*.cc ${PROJECT_SOURCE_DIR}/src/qnag/qasm/*.cc ${PROJECT_SOURCE_DIR}/src/qnag/table/*.cc
     ${PROJECT_SOURCE_DIR}/src/qnag/learn/copies.cc ${PROJECT_SOURCE_DIR}/src/qnag/learn/examples.cc
     ${PROJECT_SOURCE_DIR}/src/qnag/learn/splits.cc ${PROJECT_SOURCE_DIR}/src/qnag/problems/molecule/*.cc
     ${PROJECT_SOURCE_DIR}/src/qnag/problems/maxcut/*.cc)
list(FILTER reader_sources EXCLUDE REGEX "(json|full_ci|warm_start).cc$")
add_library(qnag_readers STATIC ${reader_sources})
target_include_directories(qnag_readers PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(qnag_readers PUBLIC fmt::fmt Eigen3::Eigen Threads::Threads Iconv::Iconv ${CSV_LIBRARY} ${UTF8PROC_LIBRARY}
  qnag_numbers)
target_compile_options(qnag_readers PUBLIC -fsanitize=fuzzer-no-link)

add_custom_target(fuzzers)
foreach(reader qasm formula observable table graph fcidump)
  add_executable(fuzz_${reader} ${reader}.cc)
  target_link_libraries(fuzz_${reader} PRIVATE qnag_readers -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${reader})
endforeach()
