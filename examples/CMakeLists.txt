# texspan_add_example(NAME FILE LIBRARIES...): built as examples/NAME, and run as a test. Status 77 is a skip.
function(texspan_add_example name file)
    add_executable(${name} ${file})
    texspan_defaults(${name})
    texspan_kernel_sources(${file})
    target_link_libraries(${name} PRIVATE texspan::texspan ${ARGN})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
    add_test(NAME example.${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
    # GCC 12's LeakSanitizer can crash on the thread-local storage of a library that was loaded late, as Mesa is.
    set_property(TEST example.${name} PROPERTY ENVIRONMENT_MODIFICATION
        ASAN_OPTIONS=string_append::intercept_tls_get_addr=0)
    set_tests_properties(example.${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

file(GLOB files CONFIGURE_DEPENDS *.cpp)
foreach(file ${files})
    get_filename_component(name ${file} NAME_WE)
    texspan_add_example(${name} ${file})
endforeach()

if(TEXSPAN_CUDA)
    texspan_add_example(first_texture_in_plain_cuda first_texture_in_plain_cuda.cu)
    texspan_add_example(video_graph video_graph.cu)
endif()
if(TEXSPAN_GL)
    add_subdirectory(gl)
endif()
