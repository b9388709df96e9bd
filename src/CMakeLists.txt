# The library's objects, with the internal headers in reach, for this project's own programs. They link these and not
# `avdenoise`, so each one runs wherever it is copied.
add_library(
  avdenoise_core OBJECT
  bases.cpp
  bilateral/bilateral.cpp
  denoiser.cpp
  device.cpp
  frame_ring.cpp
  guide/still_noise.cpp
  io/color.cpp
  io/format.cpp
  motion/motion.cpp
  nl4d/layout.cpp
  nl4d/network.cpp
  nl4d/nl4d.cpp
  nl4d/rota.cpp
  nlmeans/nlmeans.cpp
  noise/noise.cpp
  options.cpp
  picture.cpp
  pipeline.cpp
  plan.cpp
  resample/resampler.cpp
  resample/scaler.cpp
  resample/taps.cpp
  scene/link.cpp
  scene/timeline.cpp
  version.cpp)
target_include_directories(avdenoise_core PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR})
target_link_libraries(avdenoise_core PUBLIC fmt::fmt-header-only hwy::hwy Threads::Threads)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS AVDENOISE_VERSION="${PROJECT_VERSION}")
set(weights ${CMAKE_CURRENT_SOURCE_DIR}/nl4d/weights.bin)
set_source_files_properties(nl4d/network.cpp PROPERTIES COMPILE_DEFINITIONS AVDENOISE_WEIGHTS="${weights}"
                                                        OBJECT_DEPENDS ${weights})
add_subdirectory(../kernels kernels)

add_library(avdenoise $<TARGET_OBJECTS:avdenoise_core>)
add_library(avdenoise::avdenoise ALIAS avdenoise)
target_include_directories(avdenoise PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(avdenoise PUBLIC cxx_std_20)
target_link_libraries(avdenoise PRIVATE hwy::hwy Threads::Threads)
if(AVDENOISE_CUDA)
  target_link_libraries(avdenoise PRIVATE CUDA::cudart_static)
endif()
# Before version 1, each minor version may change the interface.
set_target_properties(avdenoise PROPERTIES LINKER_LANGUAGE CXX VERSION ${PROJECT_VERSION}
                                           SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
if(BUILD_SHARED_LIBS)
  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  target_link_options(avdenoise PRIVATE LINKER:--version-script=${exports})
  set_target_properties(avdenoise PROPERTIES LINK_DEPENDS ${exports})
endif()
