find_package(GTest CONFIG REQUIRED)

# One executable a folder, named after the layer that it tests.
foreach(layer support tensor report graph reference witness diagnose repair)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  if(sources)
    add_executable(${layer}_test ${sources})
    target_include_directories(${layer}_test PRIVATE .)
    target_compile_options(${layer}_test PRIVATE -O0)
    target_link_libraries(${layer}_test PRIVATE ${layer} GTest::gtest_main)
    add_test(NAME ${layer} COMMAND ${layer}_test --gtest_brief=1)
  endif()
endforeach()

target_link_libraries(report_test PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(report_test PRIVATE ONNXWHY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
