cmake_minimum_required(VERSION 3.25)
project(qnag VERSION 0.1.0 LANGUAGES C CXX)

option(QNAG_TESTS "Build the C++ tests" OFF)
option(QNAG_MPI "Let the command run under mpirun, if MPI is installed" ON)
option(QNAG_FUZZ "Build the fuzzers; needs Clang" OFF)
option(QNAG_PYTHON "Build the Python package; needs nanobind" OFF)
option(QNAG_BENCH "Build qnag's side of the benchmarks" OFF)

if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

include(cmake/dependencies.cmake)
include(cmake/embed.cmake)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-psabi)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/qnag/*.cc)
list(FILTER library_sources EXCLUDE REGEX jobs/ranks.cc$) # only the command depends on MPI
add_library(qnag STATIC ${library_sources})
add_library(qnag::qnag ALIAS qnag)
target_compile_features(qnag PUBLIC cxx_std_20)
target_include_directories(qnag PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src> $<INSTALL_INTERFACE:include>)
target_link_libraries(qnag
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX
  PRIVATE hwy::hwy Iconv::Iconv ${CSV_LIBRARY} ${UTF8PROC_LIBRARY} ${CMAKE_DL_LIBS}
          $<BUILD_INTERFACE:Eigen3::Eigen> $<BUILD_INTERFACE:OpenCL::Headers>)
# The kernels keep vectors in arrays, which the scalable targets forbid. SSSE3 alone is too rare to build for.
target_compile_definitions(qnag PRIVATE EIGEN_DONT_PARALLELIZE QNAG_VERSION="${PROJECT_VERSION}"
  PUBLIC "$<BUILD_INTERFACE:HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)>")
target_compile_options(qnag PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=cheap>)
# Kernels rely on short loops being unrolled, so that their arrays stay in registers.
file(GLOB kernel_sources src/qnag/engine/kernels/*.cc)
set_source_files_properties(${kernel_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
# These hold no numerics, and compile twice as fast with less optimization.
file(GLOB glue_sources src/cli/*.cc src/qnag/jobs/*.cc)
set_source_files_properties(${glue_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
qnag_embed(qnag iris_csv ${PROJECT_SOURCE_DIR}/examples/iris.csv)
include(cmake/report_assets.cmake)
include(cmake/gpu_kernels.cmake)

file(GLOB command_sources CONFIGURE_DEPENDS src/cli/*.cc)
add_executable(qnag_command ${command_sources} src/qnag/jobs/ranks.cc)
set_target_properties(qnag_command PROPERTIES OUTPUT_NAME qnag)
target_link_libraries(qnag_command PRIVATE qnag CLI11::CLI11)
if(QNAG_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
  if(MPI_FOUND)
    target_link_libraries(qnag_command PRIVATE MPI::MPI_CXX)
    set_source_files_properties(src/qnag/jobs/ranks.cc PROPERTIES COMPILE_DEFINITIONS QNAG_HAS_MPI)
  endif()
endif()

if(QNAG_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(QNAG_BENCH)
  add_subdirectory(bench)
endif()
if(QNAG_FUZZ)
  add_subdirectory(fuzz)
endif()
if(QNAG_PYTHON)
  add_subdirectory(python)
endif()
include(cmake/install.cmake)
