# Writes OUTPUT, a C++ source that defines Script() of scripts.h for the files in SCRIPTS.
set(rows "")
foreach(script IN LISTS SCRIPTS)
  get_filename_component(name "${script}" NAME)
  file(READ "${script}" text)
  string(APPEND rows "  if (name == \"${name}\") {\n    return R\"script(${text})script\";\n  }\n")
endforeach()
file(WRITE "${OUTPUT}" "#include <stdexcept>

#include \"tools/assay/runners/scripts.h\"

std::string_view assay::Script(std::string_view name) {
${rows}  throw std::logic_error(\"no such script\");
}
")
