# Turns the CUDA backend on where a CUDA compiler is found.
if(NOT DEFINED AVDENOISE_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(CMAKE_CUDA_COMPILER)
  set(avdenoise_found_nvcc ON)
endif()
option(AVDENOISE_CUDA "Build the CUDA backend" ${avdenoise_found_nvcc})

if(AVDENOISE_CUDA)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # Machine code for Turing, Ampere, Ada and Hopper. The driver compiles Hopper's PTX for later cards.
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
  endif()
  enable_language(CUDA)
  find_package(CUDAToolkit 12 REQUIRED)
  if(CMAKE_VERSION VERSION_LESS 3.25.2) # It does not know nvcc's flag.
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  endif()
  set(CMAKE_CUDA_STANDARD 20)
  set(CMAKE_CUDA_STANDARD_REQUIRED ON)
  set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
  # Code shared with the CPU backend uses std::array, std::min and the like.
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>")
  # No integer decision rests on a float quotient or root, so the last two bits are not worth a subroutine.
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:--prec-div=false;--prec-sqrt=false>")
endif()
message(STATUS "avdenoise: CUDA backend ${AVDENOISE_CUDA}")
