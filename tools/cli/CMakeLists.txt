find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(avdenoise_cli arguments.cpp console.cpp main.cpp report.cpp)
avdenoise_show_folder(avdenoise_cli ${CMAKE_CURRENT_SOURCE_DIR})
set_target_properties(avdenoise_cli PROPERTIES OUTPUT_NAME avdenoise)
target_link_libraries(avdenoise_cli PRIVATE avdenoise_media CLI11::CLI11 fmt::fmt-header-only
                                            nlohmann_json::nlohmann_json)

include(GNUInstallDirs)
install(TARGETS avdenoise_cli)
if(NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(manual)
endif()
