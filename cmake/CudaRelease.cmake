# avdenoise_judge_nvcc(NVCC OBSTACLE ARCHITECTURES)
#
# Sets OBSTACLE to why this compiler cannot build the GPU backend, or to nothing, and ARCHITECTURES to the cards that
# it should compile for.
function(avdenoise_judge_nvcc nvcc obstacle architectures)
  # Machine code for Turing, Ampere, Ada and Hopper. The driver compiles Hopper's PTX for other later cards.
  set(cards 75-real 80-real 90)
  set(cause "")
  if(NOT nvcc)
    set(cause "no working CUDA compiler was found")
  else()
    execute_process(COMMAND ${nvcc} --version OUTPUT_VARIABLE banner ERROR_QUIET)
    if(banner MATCHES "release ([0-9]+\\.[0-9]+)")
      if(CMAKE_MATCH_1 VERSION_LESS 12) # The first with C++20.
        set(cause "${nvcc} is CUDA ${CMAKE_MATCH_1}, and the GPU backend needs CUDA 12 or later")
      elseif(CMAKE_MATCH_1 VERSION_GREATER_EQUAL 12.8) # The first that knows RTX 50.
        list(APPEND cards 120-real)
      endif()
    endif()
  endif()
  set(${obstacle} "${cause}" PARENT_SCOPE)
  set(${architectures} ${cards} PARENT_SCOPE)
endfunction()
