include(probe.cmake)

add_library(texspan_legacy STATIC
    bind.cpp checker.cpp device_properties.cpp driver.cpp last_error.cpp launch.cpp names.cpp registry.cpp removed.cpp
    sampling.cpp symbol_uses.cpp symbols.cpp)
texspan_part(texspan_legacy legacy)
texspan_defaults(texspan_legacy)
# Each executable and shared library keeps its own references, as it may have its own copy of the CUDA runtime.
set_target_properties(texspan_legacy PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_link_libraries(texspan_legacy PUBLIC ${texspan_cuda_runtime} PRIVATE ${CMAKE_DL_LIBS})

# Not an include directory: an imported one becomes -isystem, which nvcc would search after its own.
set(headers texspan/legacy/toolkit)
string(CONCAT include "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
    "$<INSTALL_INTERFACE:$<INSTALL_PREFIX>/${CMAKE_INSTALL_INCLUDEDIR}>")
# Uncompressed code tells which kernel uses which reference.
target_compile_options(texspan_legacy INTERFACE "-I${include}/${headers}"
    "$<$<COMPILE_LANGUAGE:CUDA>:SHELL:--no-compress -include \"${include}/texspan/legacy/device.cuh\">")
# For find_cuda.cmake.
target_compile_definitions(texspan_legacy INTERFACE TEXSPAN_LEGACY_LINKED)

set(launches __cudaLaunchKernel cudaLaunchKernel cudaLaunchKernelExC cudaLaunchCooperativeKernel
    cuLaunchKernel cuLaunchKernelEx cuLaunchCooperativeKernel)
list(TRANSFORM launches APPEND _ptsz OUTPUT_VARIABLE per_thread_launches)
set(linker_flags ${launches} ${per_thread_launches}
    __cudaRegisterFatBinary __cudaRegisterFunction __cudaGetKernel cudaGetKernel cudaGetFuncBySymbol cuKernelGetFunction
    cudaGetLastError cudaPeekAtLastError)
list(APPEND linker_flags __cudaRegisterVar __cudaRegisterManagedVar cudaGetSymbolAddress cudaGetSymbolSize)
foreach(way ToSymbol FromSymbol)
    list(APPEND linker_flags cudaMemcpy${way} cudaMemcpy${way}_ptds cudaMemcpy${way}Async cudaMemcpy${way}Async_ptsz
        cudaGraphAddMemcpyNode${way} cudaGraphMemcpyNodeSetParams${way} cudaGraphExecMemcpyNodeSetParams${way})
endforeach()
list(TRANSFORM linker_flags PREPEND --wrap=)
# Links every hook in, also when only an archive later on the command line calls one.
list(APPEND linker_flags --undefined=__wrap_cudaLaunchKernel --undefined=__wrap___cudaRegisterVar)
if(CUDAToolkit_VERSION_MAJOR GREATER_EQUAL 13)
    list(APPEND linker_flags --wrap=cudaGetDeviceProperties --undefined=__wrap_cudaGetDeviceProperties)
endif()
list(JOIN linker_flags "," linker_flags_text)
list(TRANSFORM linker_flags PREPEND LINKER:)
list(TRANSFORM linker_flags REPLACE ".+" "$<HOST_LINK:\\0>")
target_link_options(texspan_legacy INTERFACE ${linker_flags})

function(texspan_configure_nvcc output bin include lib)
    file(RELATIVE_PATH headers_from_here ${bin} ${include}/${headers})
    file(RELATIVE_PATH library_from_here ${bin} ${lib}/libtexspan_legacy.a)
    configure_file(texspan_nvcc.py ${output}/texspan-nvcc @ONLY)
endfunction()

texspan_configure_nvcc(${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
    ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${PROJECT_SOURCE_DIR}/include ${CMAKE_ARCHIVE_OUTPUT_DIRECTORY})

if(TEXSPAN_INSTALL)
    texspan_configure_nvcc(${CMAKE_CURRENT_BINARY_DIR}/to_install
        ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
    install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/to_install/texspan-nvcc TYPE BIN COMPONENT legacy)
    file(RELATIVE_PATH stand_in_from_here
        ${CMAKE_INSTALL_FULL_LIBDIR}/cmake/texspan ${CMAKE_INSTALL_FULL_BINDIR}/texspan-nvcc)
    configure_file(find_cuda.cmake to_install/find_cuda.cmake @ONLY)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/to_install/find_cuda.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/texspan COMPONENT legacy)
endif()
