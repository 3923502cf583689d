// NOLINTBEGIN(readability-identifier-naming): the sanitizers look for these names

/// The prebuilt protobuf does not mark its containers, so that check would raise false alarms.
extern "C" const char* __asan_default_options() {
  return "detect_container_overflow=0:handle_abort=1:allow_addr2line=1";
}

extern "C" const char* __ubsan_default_options() { return "print_stacktrace=1"; }

// NOLINTEND(readability-identifier-naming)
