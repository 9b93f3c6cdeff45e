# Reports embed Plotly.js (MIT licence). It comes from its makers' Python package, which is downloaded once
# into the build folder, unless QNAG_PLOTLY_JS names a copy.
set(QNAG_PLOTLY_JS "" CACHE FILEPATH "A copy of plotly.min.js")
set(plotly_version 6.5.2)
set(plotly_js ${QNAG_PLOTLY_JS})
if(NOT plotly_js)
  set(plotly_folder ${PROJECT_BINARY_DIR}/plotly-${plotly_version})
  set(plotly_js ${plotly_folder}/plotly/package_data/plotly.min.js)
  if(NOT EXISTS ${plotly_js})
    find_package(Python REQUIRED COMPONENTS Interpreter)
    message(STATUS "Downloading plotly ${plotly_version} with pip")
    execute_process(
      COMMAND ${Python_EXECUTABLE} -m pip download --quiet --disable-pip-version-check --no-deps
              --only-binary :all: --dest ${plotly_folder} plotly==${plotly_version}
      RESULT_VARIABLE failed)
    if(failed)
      message(FATAL_ERROR "pip could not download plotly. Install pip (on Debian: python3-pip), or set QNAG_PLOTLY_JS.")
    endif()
    file(GLOB wheel ${plotly_folder}/*.whl)
    file(ARCHIVE_EXTRACT INPUT ${wheel} DESTINATION ${plotly_folder} PATTERNS plotly/package_data/plotly.min.js)
  endif()
endif()

qnag_embed(qnag plotly_js ${plotly_js})
file(GLOB assets CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/qnag/report/assets/*)
foreach(asset IN LISTS assets)
  cmake_path(GET asset FILENAME name)
  string(MAKE_C_IDENTIFIER ${name} name)
  qnag_embed(qnag ${name} ${asset})
endforeach()
