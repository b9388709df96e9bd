# Turns the CUDA backend on where a CUDA compiler is found that can build it.
include(CudaRelease)

if(AVDENOISE_CUDA OR NOT DEFINED AVDENOISE_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
  avdenoise_judge_nvcc("${CMAKE_CUDA_COMPILER}" nvcc_obstacle nvcc_architectures)
  if(NOT nvcc_obstacle)
    set(avdenoise_found_nvcc ON)
  elseif(AVDENOISE_CUDA)
    message(FATAL_ERROR "avdenoise: ${nvcc_obstacle}. -DAVDENOISE_CUDA=OFF builds for the CPU alone.")
  elseif(CMAKE_CUDA_COMPILER)
    message(WARNING "avdenoise: building for the CPU alone, since ${nvcc_obstacle}. To use a GPU, install a newer CUDA "
                    "Toolkit, and configure a new build folder with CUDACXX set to its nvcc.")
  else()
    message(STATUS "avdenoise: building for the CPU alone, since ${nvcc_obstacle}")
  endif()
endif()
option(AVDENOISE_CUDA "Build the CUDA backend" ${avdenoise_found_nvcc})

if(AVDENOISE_CUDA)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES ${nvcc_architectures})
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
