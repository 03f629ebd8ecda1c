find_package(nlohmann_json REQUIRED)

texspan_add_test(check SOURCES parts_test.cpp LIBRARIES texspan_check)
target_compile_options(test_check PRIVATE -g1)
if(TEXSPAN_CLI)
    texspan_add_pytest(check test_rules.py test_command.py test_gpu.py)
endif()

add_executable(check_log log_tool.cpp)
texspan_defaults(check_log)
target_include_directories(check_log PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(check_log PRIVATE -O0)
target_link_libraries(check_log PRIVATE texspan_check nlohmann_json::nlohmann_json)

if(TARGET texspan_check_calls)
    add_library(check_fake_driver MODULE fake_driver.cpp)
    texspan_defaults(check_fake_driver)
    set_target_properties(check_fake_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/fake_driver)

    add_executable(check_cases cases/main.cpp cases/copies.cpp cases/objects.cpp cases/driver.cpp cases/kernels.cu)
    texspan_defaults(check_cases)
    # With paths relative to the source tree, so that the tests can run from a copy of it. The cases call deprecated
    # functions because the programs that they stand for do.
    set(flags -g -O0 -Wno-deprecated-declarations -fdebug-prefix-map=${PROJECT_SOURCE_DIR}=/proc/self/cwd)
    list(TRANSFORM flags PREPEND -Xcompiler= OUTPUT_VARIABLE nvcc_flags)
    target_compile_options(check_cases PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${flags}>"
        "$<$<COMPILE_LANGUAGE:CUDA>:-Wno-deprecated-declarations;${nvcc_flags}>")
    target_link_libraries(check_cases PRIVATE ${texspan_cuda_runtime} ${CMAKE_DL_LIBS})
    find_package(OpenGL COMPONENTS OpenGL EGL)
    if(OpenGL_EGL_FOUND)
        target_sources(check_cases PRIVATE cases/opengl.cpp)
        target_link_libraries(check_cases PRIVATE OpenGL::OpenGL OpenGL::EGL)
    endif()
endif()
