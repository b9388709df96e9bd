# `cpack` makes a tarball and a .deb of everything that has an install rule.
set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_FILE_NAME avdenoise-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The avdenoise authors" CACHE STRING "The maintainer named in the packages")
set(CPACK_PACKAGE_DESCRIPTION "A video denoiser for NVIDIA GPUs and for CPUs: the command line, and the C++ library
with its development files.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION video)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "python3 (>= 3.10), parallel") # For avdenoise-farm.
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON) # It also makes the package run ldconfig.

include(CPack)
