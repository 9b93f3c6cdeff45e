# Compiles a file into a target as `std::string_view qnag::embedded::NAME()`.
function(qnag_embed target name file)
  set(source ${PROJECT_BINARY_DIR}/embedded/${name}.cc)
  set(section .rodata)
  if(APPLE)
    set(section __TEXT,__const)
  endif()
  file(MD5 ${file} digest)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
// Generated. The digest makes this source change with the file: @digest@
#include <string_view>
asm(".pushsection @section@\n"
    "qnag_@name@_begin: .incbin \"@file@\"\n"
    "qnag_@name@_end:\n"
    ".popsection");
extern "C" __attribute__((visibility("hidden"))) const char qnag_@name@_begin[] asm("qnag_@name@_begin");
extern "C" __attribute__((visibility("hidden"))) const char qnag_@name@_end[] asm("qnag_@name@_end");
namespace qnag::embedded {
std::string_view @name@() { return {qnag_@name@_begin, qnag_@name@_end}; }
}
]])
  target_sources(${target} PRIVATE ${source})
endfunction()
