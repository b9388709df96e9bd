add_library(avdenoise_tap MODULE tap.cpp)
target_link_libraries(avdenoise_tap PRIVATE avdenoise_core)
