add_executable(qnag_bench driver.cc machine_peak.cc card_peak.cc)
target_include_directories(qnag_bench PRIVATE .)
target_link_libraries(qnag_bench PRIVATE qnag hwy::hwy)

add_executable(qnag_method_times method_times.cc)
target_link_libraries(qnag_method_times PRIVATE qnag)
