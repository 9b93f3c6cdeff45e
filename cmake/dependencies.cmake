# Each library comes from the system if it is there, and otherwise from a pinned release.
include(CheckCXXSourceCompiles)
include(FetchContent)

function(qnag_fetch name debian_package url)
  message(STATUS "${name} is not installed (on Debian: ${debian_package}); downloading ${url}")
  FetchContent_Declare(${name} URL ${url} DOWNLOAD_EXTRACT_TIMESTAMP TRUE SYSTEM ${ARGN})
  FetchContent_MakeAvailable(${name})
  set(fetched_source ${${name}_SOURCE_DIR} PARENT_SCOPE)
  set(QNAG_FETCHED TRUE PARENT_SCOPE)
endfunction()

# For libraries whose own build is not needed: no CMakeLists.txt is found in this folder.
set(sources_only SOURCE_SUBDIR none)

function(qnag_header_library target folder)
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE ${folder})
endfunction()

find_package(Threads REQUIRED)
find_package(Iconv REQUIRED)

find_package(hwy 1.0.3 CONFIG QUIET)
if(NOT hwy_FOUND)
  foreach(part CONTRIB EXAMPLES INSTALL TESTS)
    set(HWY_ENABLE_${part} OFF CACHE BOOL "")
  endforeach()
  qnag_fetch(highway libhwy-dev https://github.com/google/highway/archive/refs/tags/1.0.3.tar.gz)
  if(NOT TARGET hwy::hwy)
    add_library(hwy::hwy ALIAS hwy)
  endif()
endif()

if(QNAG_FOREIGN_TOOLCHAIN)
  find_path(fmt_headers fmt/format.h REQUIRED)
else()
  find_package(fmt 9 CONFIG QUIET)
endif()
if(NOT fmt_FOUND)
  if(NOT fmt_headers)
    qnag_fetch(fmt libfmt-dev https://github.com/fmtlib/fmt/archive/refs/tags/9.1.0.tar.gz ${sources_only})
    set(fmt_headers ${fetched_source}/include)
  endif()
  qnag_header_library(fmt::fmt ${fmt_headers})
  target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY)
endif()

# Before version 20, libc++ has no std::from_chars for a double.
check_cxx_source_compiles([[
#include <charconv>
int main() { const char text[] = "1"; double value; std::from_chars(text, text + 1, value); }]] QNAG_HAS_FROM_CHARS)
add_library(qnag_numbers INTERFACE)
if(NOT QNAG_HAS_FROM_CHARS)
  find_path(fast_float_headers fast_float/fast_float.h)
  if(NOT fast_float_headers)
    qnag_fetch(fast_float libfast-float-dev https://github.com/fastfloat/fast_float/archive/refs/tags/v3.9.0.tar.gz ${sources_only})
    set(fast_float_headers ${fetched_source}/include)
  endif()
  target_include_directories(qnag_numbers SYSTEM INTERFACE ${fast_float_headers})
  target_compile_definitions(qnag_numbers INTERFACE QNAG_HAS_FAST_FLOAT)
endif()

find_package(nlohmann_json 3.11 CONFIG QUIET)
if(NOT nlohmann_json_FOUND)
  qnag_fetch(json nlohmann-json3-dev https://github.com/nlohmann/json/releases/download/v3.11.2/json.tar.xz ${sources_only})
  qnag_header_library(nlohmann_json::nlohmann_json ${fetched_source}/include)
endif()

find_package(Eigen3 CONFIG QUIET)
if(NOT Eigen3_FOUND)
  qnag_fetch(eigen libeigen3-dev https://gitlab.com/libeigen/eigen/-/archive/3.4.0/eigen-3.4.0.tar.gz ${sources_only})
  qnag_header_library(Eigen3::Eigen ${fetched_source})
endif()

find_package(CLI11 CONFIG QUIET)
if(NOT CLI11_FOUND)
  qnag_fetch(cli11 libcli11-dev https://github.com/CLIUtils/CLI11/archive/refs/tags/v2.1.2.tar.gz ${sources_only})
  qnag_header_library(CLI11::CLI11 ${fetched_source}/include)
endif()

find_library(CSV_LIBRARY csv)
if(NOT CSV_LIBRARY)
  qnag_fetch(libcsv libcsv-dev https://downloads.sourceforge.net/project/libcsv/libcsv/libcsv-3.0.3/libcsv-3.0.3.tar.gz ${sources_only})
  # Shared, so that users can replace it as its licence (LGPL) asks.
  add_library(qnag_csv SHARED ${fetched_source}/libcsv.c)
  target_include_directories(qnag_csv SYSTEM PUBLIC ${fetched_source})
  install(TARGETS qnag_csv LIBRARY DESTINATION $<IF:$<BOOL:${SKBUILD}>,${SKBUILD_DATA_DIR}/lib,lib>)
  set(origin $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>)
  list(APPEND CMAKE_INSTALL_RPATH ${origin}/../lib ${origin}/../../..) # from the command, and from site-packages/qnag
  set(CSV_LIBRARY qnag_csv)
endif()

find_library(UTF8PROC_LIBRARY utf8proc)
if(NOT UTF8PROC_LIBRARY)
  qnag_fetch(utf8proc libutf8proc-dev https://github.com/JuliaStrings/utf8proc/archive/refs/tags/v2.8.0.tar.gz ${sources_only})
  add_library(qnag_utf8proc STATIC ${fetched_source}/utf8proc.c)
  target_include_directories(qnag_utf8proc SYSTEM PUBLIC ${fetched_source})
  target_compile_definitions(qnag_utf8proc PUBLIC UTF8PROC_STATIC)
  set(UTF8PROC_LIBRARY qnag_utf8proc)
endif()

# Headers only: the drivers are loaded when they are first used.
find_package(OpenCLHeaders CONFIG QUIET)
if(NOT OpenCLHeaders_FOUND)
  qnag_fetch(opencl_headers opencl-c-headers https://github.com/KhronosGroup/OpenCL-Headers/archive/refs/tags/v2023.02.06.tar.gz ${sources_only})
  qnag_header_library(OpenCL::Headers ${fetched_source})
endif()
