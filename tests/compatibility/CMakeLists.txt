# The promise to users of version 0.1. These files are frozen: a failure here is a fault in the product.
add_executable(avdenoise_program_of_0_1 program_of_0_1.cpp)
target_link_libraries(avdenoise_program_of_0_1 PRIVATE avdenoise::avdenoise)
target_compile_options(avdenoise_program_of_0_1 PRIVATE -O0)
if(AVDENOISE_CUDA)
  target_compile_definitions(avdenoise_program_of_0_1 PRIVATE HAS_CUDA_HEADERS)
  target_link_libraries(avdenoise_program_of_0_1 PRIVATE CUDA::toolkit)
endif()
add_test(NAME Compatibility.program COMMAND avdenoise_program_of_0_1)

if(AVDENOISE_BUILD_CLI)
  add_test(NAME Compatibility.commands COMMAND python3 -B -m unittest -v commands_test
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(Compatibility.commands PROPERTIES ENVIRONMENT AVDENOISE_PROGRAM=$<TARGET_FILE:avdenoise_cli>
                                                         TIMEOUT 300)
endif()
