# Writes a header that lists `<stem><suffix>()` for each source that matches `pattern`, so that
# adding an operator family or a command is adding its file.
function(write_table header pattern suffix result_type array)
  file(GLOB sources CONFIGURE_DEPENDS ${pattern})
  set(declarations "")
  set(entries "")
  foreach(source ${sources})
    get_filename_component(stem ${source} NAME_WE)
    string(REGEX REPLACE "${suffix}$" "" stem ${stem})
    string(APPEND declarations "${result_type} ${stem}${suffix}();\n")
    string(APPEND entries "    ${stem}${suffix},\n")
  endforeach()
  list(LENGTH sources count)
  file(CONFIGURE OUTPUT generated/${header} CONTENT
       "#pragma once\n#include <array>\nnamespace onnxwhy {\n${declarations}\
inline constexpr std::array<${result_type} (*)(), ${count}> ${array}{\n${entries}};\n}\n")
endfunction()

write_table(reference/families.h src/reference/ops/*.cpp _operators "std::vector<Operator>" kFamilies)
write_table(cli/commands.h src/cli/*_command.cpp _command Command kCommands)
include_directories(${PROJECT_BINARY_DIR}/generated)
