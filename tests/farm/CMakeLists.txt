# These run tools/farm under the GNU parallel on the PATH, and are listed as skipped without it.
foreach(suite images result recovery scheduler upgrade)
  add_test(NAME Farm.${suite} COMMAND python3 -B -m unittest -v ${suite}_test
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(Farm.${suite} PROPERTIES ENVIRONMENT AVDENOISE_PROGRAM=$<TARGET_FILE:avdenoise_cli>
                       SKIP_REGULAR_EXPRESSION "GNU parallel is not installed" TIMEOUT 600 LABELS farm)
endforeach()
