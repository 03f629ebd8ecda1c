include(CheckLanguage)

# config.hpp says what is wrong with 12.0.
set(oldest_cuda 12.1)

if(NOT DEFINED TEXSPAN_CUDA)
    check_language(CUDA)
    if(CMAKE_CUDA_COMPILER)
        execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE about_nvcc)
        if(about_nvcc MATCHES "release ([0-9.]+)" AND CMAKE_MATCH_1 VERSION_LESS oldest_cuda)
            message(WARNING "texspan is built for the CPU alone: it needs CUDA ${oldest_cuda} or later, and "
                "${CMAKE_CUDA_COMPILER} is ${CMAKE_MATCH_1}. Name a later nvcc in CUDACXX, and configure afresh.")
        else()
            set(texspan_has_nvcc ON)
        endif()
    endif()
endif()
option(TEXSPAN_CUDA "Build the CUDA back end (default: when nvcc is found)" ${texspan_has_nvcc})

if(TEXSPAN_CUDA)
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
        # Machine code for Hopper, and PTX that the driver compiles for any other GPU from Turing on.
        set(CMAKE_CUDA_ARCHITECTURES "75-virtual;90-real" CACHE STRING "GPU architectures to compile for")
    endif()
    enable_language(CUDA)
    find_package(CUDAToolkit REQUIRED)
    if(CUDAToolkit_VERSION VERSION_LESS oldest_cuda)
        message(FATAL_ERROR "texspan needs CUDA ${oldest_cuda} or later, and ${CMAKE_CUDA_COMPILER} is ${CUDAToolkit_VERSION}.\n"
            "Name a later nvcc in CUDACXX and configure afresh, or build for the CPU with -DTEXSPAN_CUDA=OFF.")
    endif()
    if(CMAKE_CUDA_RUNTIME_LIBRARY STREQUAL "Shared")
        set(texspan_cuda_runtime CUDA::cudart)
    else()
        set(texspan_cuda_runtime CUDA::cudart_static)
    endif()
endif()
