# Each layer can use only those before it in this list.
set(below avdenoise_kernels)
set(objects $<TARGET_OBJECTS:avdenoise_kernels>)
foreach(layer options frames analysis filters pipeline api)
  avdenoise_add_layer(avdenoise_${layer} OBJECT ${layer} USES ${below})
  set(below avdenoise_${layer})
  list(APPEND objects $<TARGET_OBJECTS:${below}>)
endforeach()

set_source_files_properties(api/version.cpp PROPERTIES COMPILE_DEFINITIONS AVDENOISE_VERSION="${PROJECT_VERSION}")
avdenoise_embed(analysis/noise/network.cpp estimator.bin)
avdenoise_embed(filters/nl4d/network.cpp weights.bin)
avdenoise_embed(filters/refiner/weights.cpp small.bin large.bin)

# The library with its internal headers in reach, for this project's own programs. They link this and not `avdenoise`,
# so each one runs wherever it is copied.
get_target_property(outside_libraries avdenoise_kernels INTERFACE_LINK_LIBRARIES)
add_library(avdenoise_core STATIC ${objects})
set_target_properties(avdenoise_core PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(avdenoise_core INTERFACE ${outside_libraries})
target_include_directories(avdenoise_core INTERFACE $<TARGET_PROPERTY:avdenoise_api,INTERFACE_INCLUDE_DIRECTORIES>)

add_library(avdenoise ${objects})
add_library(avdenoise::avdenoise ALIAS avdenoise)
target_include_directories(avdenoise PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(avdenoise PUBLIC cxx_std_20)
target_link_libraries(avdenoise PRIVATE hwy::hwy Threads::Threads)
if(AVDENOISE_SHARED_FMT)
  target_link_libraries(avdenoise PRIVATE fmt::fmt)
endif()
if(AVDENOISE_CUDA)
  target_link_libraries(avdenoise PRIVATE CUDA::cudart_static)
endif()
# Before version 1, each minor version may change the layout of the structs.
set_target_properties(avdenoise PROPERTIES LINKER_LANGUAGE CXX VERSION ${PROJECT_VERSION}
                                           SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
if(BUILD_SHARED_LIBS)
  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  target_link_options(avdenoise PRIVATE LINKER:--version-script=${exports})
  set_target_properties(avdenoise PROPERTIES LINK_DEPENDS ${exports})
endif()
