# Compiles a folder as one translation unit, so that the JSON library is parsed and instantiated once.
# Such folders hold no numerics, and compile twice as fast again with less optimization.
function(qnag_add_as_one_unit target folder)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cc)
  list(FILTER sources EXCLUDE REGEX /ranks.cc$) # only the command depends on MPI
  list(TRANSFORM sources REPLACE ".+" "#include \"\\0\"\n")
  list(JOIN sources "" includes)
  set(unit ${PROJECT_BINARY_DIR}/unity/${folder}.cc)
  file(CONFIGURE OUTPUT ${unit} CONTENT "${includes}" @ONLY)
  target_sources(${target} PRIVATE ${unit})
  set_source_files_properties(${unit} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
endfunction()
