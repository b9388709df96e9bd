add_test(NAME Python.package COMMAND ${Python_EXECUTABLE} -B -m unittest -v package_test samples_test
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(
  Python.package PROPERTIES ENVIRONMENT
                            "PYTHONPATH=${PROJECT_BINARY_DIR}/python;AVDENOISE_PROGRAM=$<TARGET_FILE:avdenoise_cli>")
