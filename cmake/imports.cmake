# Read by the build, and by the installed package in a user's project.

# Makes the target texspan_import::NAME, if it finds a library whose own CMake files are missing or broken in Debian 12.
# The other arguments go to find_library.
function(texspan_import_library name)
    # Debian calls HDF5 hdf5_serial.
    find_library(TEXSPAN_${name}_LIBRARY NAMES ${name} ${name}_serial ${ARGN})
    if(TEXSPAN_${name}_LIBRARY AND NOT TARGET texspan_import::${name})
        add_library(texspan_import::${name} UNKNOWN IMPORTED GLOBAL)
        set_target_properties(texspan_import::${name} PROPERTIES IMPORTED_LOCATION ${TEXSPAN_${name}_LIBRARY})
    endif()
endfunction()

# Has nvcc compile C++20 for a target, or with INTERFACE for its users. That is not exported, since the way to ask
# depends on the user's CMake.
function(texspan_require_cuda_20 target scope)
    if(CMAKE_VERSION VERSION_LESS 3.25.2)
        # Debian 12's CMake does not know that nvcc speaks C++20, and would refuse a project that requires it.
        set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20 CACHE INTERNAL "")
        set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20 CACHE INTERNAL "")
        target_compile_options(${target} ${scope} $<BUILD_INTERFACE:$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>>)
    else()
        target_compile_features(${target} ${scope} $<BUILD_INTERFACE:cuda_std_20>)
    endif()
endfunction()
