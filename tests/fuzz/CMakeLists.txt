# Without ONNXWHY_SANITIZE the targets are only declared, so that clang-tidy finds their sources.
if(NOT ONNXWHY_SANITIZE)
  set_directory_properties(PROPERTIES EXCLUDE_FROM_ALL ON)
  add_library(sanitizer_options OBJECT sanitizer_options.cpp)
endif()

add_library(fuzzing STATIC fuzzing.cpp mutate_json.cpp)
target_link_libraries(fuzzing PUBLIC witness PRIVATE nlohmann_json::nlohmann_json)

add_custom_target(fuzzers)
foreach(name data_file frame graph recording)
  add_executable(${name}_fuzzer ${name}_fuzzer.cpp)
  target_link_libraries(${name}_fuzzer PRIVATE fuzzing sanitizer_options)
  target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name}_fuzzer)
endforeach()

target_sources(graph_fuzzer PRIVATE mutate_model.cpp)
target_link_libraries(graph_fuzzer PRIVATE ONNX::onnx protobuf::libprotobuf)

if(ONNXWHY_SANITIZE)
  foreach(target fuzzing data_file_fuzzer frame_fuzzer recording_fuzzer)
    target_precompile_headers(${target} REUSE_FROM sanitizer_options)
  endforeach()
  target_precompile_headers(graph_fuzzer REUSE_FROM graph)
endif()
