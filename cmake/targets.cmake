# The settings of everything that this project compiles. None of them reaches a user's targets.
function(texspan_defaults target)
    target_compile_features(${target} PRIVATE cxx_std_20)
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
    target_compile_definitions(${target} PRIVATE TEXSPAN_WITH_CUDA=$<BOOL:${TEXSPAN_CUDA}>)
    # Fused multiply-adds appear only where they are written, so that every back end gives the same bits.
    target_compile_options(${target} PRIVATE
        $<$<COMPILE_LANGUAGE:C,CXX>:-Wall -Wextra -Wpedantic -Wshadow -ffp-contract=off>
        $<$<COMPILE_LANGUAGE:CUDA>:--fmad=false -Xcompiler=-Wall,-Wextra,-ffp-contract=off>)
    texspan_require_cuda_20(${target} PRIVATE)
    set_target_properties(${target} PROPERTIES CUDA_STANDARD 20)
    if(TEXSPAN_WERROR)
        target_compile_options(${target} PRIVATE
            $<$<COMPILE_LANGUAGE:C,CXX>:-Werror> $<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>)
    endif()
endfunction()

# Compiles .cpp files that call for_each with nvcc where there is one, so that they reach both back ends.
function(texspan_kernel_sources)
    if(TEXSPAN_CUDA)
        set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CUDA)
    endif()
endfunction()

# Makes a target texspan::PART, and a component of the package. Another project builds it only if it links it.
function(texspan_part target part)
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${part})
    add_dependencies(texspan_parts ${target})
    set_property(GLOBAL APPEND PROPERTY texspan_parts ${part})
    get_target_property(type ${target} TYPE)
    if(type STREQUAL "STATIC_LIBRARY")
        target_compile_definitions(${target} PRIVATE TEXSPAN_LIBRARY_SOURCE)
        # dlclose never unloads a plug-in that has one of GCC's unique symbols.
        target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-gnu-unique>
            $<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<CXX_COMPILER_ID:GNU>>:-Xcompiler=-fno-gnu-unique>)
    endif()
    if(type STREQUAL "EXECUTABLE")
        add_executable(texspan::${part} ALIAS ${target})
    else()
        add_library(texspan::${part} ALIAS ${target})
    endif()
    if(TEXSPAN_INSTALL)
        install(TARGETS ${target} EXPORT ${target} COMPONENT ${part})
        install(EXPORT ${target} NAMESPACE texspan:: FILE part_${part}.cmake
            DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/texspan COMPONENT ${part})
    elseif(NOT PROJECT_IS_TOP_LEVEL AND NOT type STREQUAL "EXECUTABLE")
        set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
    endif()
endfunction()

# texspan_link_library(TARGET NAME HEADER FOLDERS...): links a library that texspan_import_library finds.
function(texspan_link_library target name header)
    find_path(TEXSPAN_${name}_INCLUDE ${header} PATH_SUFFIXES ${ARGN} REQUIRED)
    texspan_import_library(${name} REQUIRED)
    target_include_directories(${target} SYSTEM PRIVATE ${TEXSPAN_${name}_INCLUDE})
    target_link_libraries(${target} PRIVATE texspan_import::${name})
    set_property(TARGET ${target} APPEND PROPERTY texspan_imports ${name})
endfunction()
