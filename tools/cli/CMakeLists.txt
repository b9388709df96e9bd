find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

# The program and the writer of its manual share the list of flags.
add_library(avdenoise_cli_flags OBJECT flags.cpp)
avdenoise_show_folder(avdenoise_cli_flags ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(avdenoise_cli_flags PUBLIC avdenoise_media)

file(GLOB cli_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER cli_sources EXCLUDE REGEX /flags.cpp$)
add_executable(avdenoise_cli ${cli_sources})
set_target_properties(avdenoise_cli PROPERTIES OUTPUT_NAME avdenoise)
target_link_libraries(avdenoise_cli PRIVATE avdenoise_cli_flags avdenoise_media CLI11::CLI11 ${fmt_target}
                                            nlohmann_json::nlohmann_json)

if(WIN32)
  enable_language(RC)
  target_sources(avdenoise_cli PRIVATE windows/resources.rc)
  target_include_directories(avdenoise_cli PRIVATE $<$<COMPILE_LANGUAGE:RC>:${CMAKE_CURRENT_SOURCE_DIR}/windows>)
  target_link_options(avdenoise_cli PRIVATE LINKER:--stack,0x800000) # Each thread gets as much as on Linux.
endif()

include(GNUInstallDirs)
install(TARGETS avdenoise_cli)
if(NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(manual)
endif()
