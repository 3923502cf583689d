add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-sign-compare)
add_compile_definitions(ONNXWHY_VERSION="${PROJECT_VERSION}")

set(HOT_OPTIONS $<$<CONFIG:Release>:-O2> $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic>
    -fno-math-errno -fopenmp-simd)

# One static library of every source under src/<name>. HOT marks a layer with inner loops.
function(add_layer name)
  cmake_parse_arguments(LAYER "HOT" "" "PUBLIC;PRIVATE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cpp)
  if(NOT sources)
    add_library(${name} INTERFACE)
    target_link_libraries(${name} INTERFACE ${LAYER_PUBLIC})
    return()
  endif()
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC src)
  target_link_libraries(${name} PUBLIC ${LAYER_PUBLIC} PRIVATE ${LAYER_PRIVATE})
  if(LAYER_HOT)
    target_compile_options(${name} PRIVATE ${HOT_OPTIONS})
  endif()
endfunction()
