# Old programs: built as C++11, without texspan's own settings, through nothing but the target.
function(texspan_add_old_program name)
    add_executable(${name} ${ARGN})
    target_link_libraries(${name} PRIVATE texspan::legacy Threads::Threads ${CMAKE_DL_LIBS})
    set_target_properties(${name} PROPERTIES CXX_STANDARD 11 CUDA_STANDARD 11 COMPILE_WARNING_AS_ERROR ${TEXSPAN_WERROR})
    target_compile_options(${name} PRIVATE -Wno-deprecated-declarations
        $<IF:$<COMPILE_LANGUAGE:CUDA>,-Xcompiler=-Wall$<COMMA>-Wextra$<COMMA>-O0,-Wall;-Wextra;-Wpedantic;-O0>)
endfunction()

texspan_add_old_program(legacy_forms
    forms/declarations.cu forms/facts.cpp forms/fetches.cu forms/host_only.cpp forms/launches.cu
    forms/refusals.cu forms/removed.cu forms/symbols.cu)
texspan_add_old_program(legacy_outcomes outcomes.cu)

set(cubin_flags --no-compress -gencode=arch=compute_90,code=sm_90)
set(relocatable_flags ${cubin_flags} -rdc=true)
set(ptx_flags --no-compress -arch=compute_75 -lineinfo)
set(compressed_flags -arch=compute_75 -Xfatbin=-compress-all)
foreach(kind cubin relocatable ptx compressed)
    add_custom_command(OUTPUT ${kind}.fatbin DEPENDS call_graph.cu
        COMMAND ${CMAKE_CUDA_COMPILER} -I${PROJECT_SOURCE_DIR}/include/texspan/legacy/toolkit ${${kind}_flags}
            -fatbin ${CMAKE_CURRENT_SOURCE_DIR}/call_graph.cu -o ${kind}.fatbin)
    list(APPEND fatbinaries ${kind}.fatbin)
endforeach()
texspan_add_test(legacy SOURCES symbol_uses_test.cpp ${fatbinaries} LIBRARIES texspan::legacy)
target_compile_definitions(test_legacy PRIVATE FATBINARY_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")

texspan_add_pytest(legacy test_forms.py test_toolkit_headers.py test_old_project.py test_texspan_nvcc.py)

add_executable(legacy_guide guide.cu)
texspan_defaults(legacy_guide)
target_link_libraries(legacy_guide PRIVATE texspan::legacy texspan::texspan)
add_test(NAME legacy.the_guides_code_gives_the_expected_values COMMAND legacy_guide)
