add_test(NAME Toolchain COMMAND python3 -B -m unittest -v toolchain_test WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(Toolchain PROPERTIES ENVIRONMENT "CMAKE=${CMAKE_COMMAND};CXX=${CMAKE_CXX_COMPILER}" TIMEOUT 300)
