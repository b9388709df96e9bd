avdenoise_add_layer(avdenoise_kernels OBJECT FOLDERS ${CMAKE_CURRENT_SOURCE_DIR}
                    USES ${fmt_target} hwy::hwy Threads::Threads ${system_libraries})

get_target_property(sources avdenoise_kernels SOURCES)
if(AVDENOISE_CUDA)
  list(FILTER sources EXCLUDE REGEX "/cuda/absent\\.cpp$")
else()
  list(FILTER sources EXCLUDE REGEX "/cuda/[^/]+$")
  list(APPEND sources device/cuda/absent.cpp)
endif()
set_target_properties(avdenoise_kernels PROPERTIES SOURCES "${sources}")
# Loops with square roots and comparisons vectorise only without errno and traps. No result changes.
target_compile_options(avdenoise_kernels PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-fno-math-errno;-fno-trapping-math>")
# GCC makes a branch of each bound on a float, unless it may ignore NaN. The refiner reads only integers, and floats
# that are made from them.
set_source_files_properties(refiner/cpu/convolution.cpp refiner/cpu/refiner.cpp
                            PROPERTIES COMPILE_OPTIONS "-ffinite-math-only;-fno-signed-zeros")

if(AVDENOISE_CUDA)
  include(Fatbins)
  file(GLOB cuda_sources CONFIGURE_DEPENDS */cuda/*.cu)
  # Guarding each quotient and logarithm against subnormal numbers is a tenth of these kernels' work, and none needs it:
  # their values end in half precision or in 8 bits, have floors, or are whole numbers.
  avdenoise_add_fatbins(avdenoise_kernels SOURCES ${cuda_sources}
                        FAST_MATH aggregate convolution filter noise refiner shrinkage teams)
  target_include_directories(avdenoise_kernels SYSTEM PRIVATE ${AVDENOISE_CUDA_INCLUDE_DIR})
endif()
