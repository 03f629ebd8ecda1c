# A tarball and a Debian package of all that is installed, in BUILD/packages.

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME texspan-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The texspan developers" CACHE STRING "The Debian package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION "A C++20 library that copies data into GPU textures and samples them, with a CPU twin
of the texture unit, and a command that resamples and renders volume files.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libfmt-dev, python3")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libhwy-dev, libepoxy-dev, libbz2-dev, libcharls-dev, libisal-dev, \
libnifti2-dev, libopenjp2-7-dev, libpng-dev, libpugixml-dev, libteem-dev, libtiff-dev, libvulkan-dev, zlib1g-dev")
if(TEXSPAN_CLI)
    set(CPACK_TEXSPAN_COMMAND ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/texspan)
    get_property(CPACK_TEXSPAN_MODULES TARGET texspan_cli PROPERTY texspan_modules)
    get_property(CPACK_TEXSPAN_LOADED TARGET texspan_io PROPERTY texspan_loads)
    set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/cmake/debian_depends.cmake)
endif()
include(CPack)
