// Linked into the program and its tests in sanitizer builds. The sanitizers look these functions up by name.

/// x264 and x265 never free some of their parameters.
extern "C" __attribute__((visibility("default"))) const char* __lsan_default_suppressions() {
  return "leak:libx264\nleak:libx265\n";
}

extern "C" __attribute__((visibility("default"))) const char* __lsan_default_options() {
  return "print_suppressions=0";
}

/// These libraries are not instrumented, so ThreadSanitizer sees their copies but not the atomics that order them.
extern "C" __attribute__((visibility("default"))) const char* __tsan_default_suppressions() {
  return "race:libavcodec.so\nrace:libavutil.so\nrace:libx264.so\nrace:libx265.so\nrace:libvpx.so\n";
}
