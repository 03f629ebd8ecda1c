find_package(nlohmann_json REQUIRED)

texspan_add_test(check SOURCES parts_test.cpp LIBRARIES texspan_check)
target_compile_options(test_check PRIVATE -g1)
if(TEXSPAN_CLI)
    texspan_add_pytest(check test_rules.py test_reports.py test_command.py test_gpu.py)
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

    # With paths relative to the source tree, so that the tests can run from a copy of it. The cases call deprecated
    # functions because the programs that they stand for do.
    set(flags -g -O0 -Wno-deprecated-declarations -fdebug-prefix-map=${PROJECT_SOURCE_DIR}=/proc/self/cwd)
    list(TRANSFORM flags PREPEND -Xcompiler= OUTPUT_VARIABLE nvcc_flags)
    add_library(check_case_runner OBJECT cases/main.cpp)
    texspan_defaults(check_case_runner)
    target_compile_options(check_case_runner PUBLIC "$<$<COMPILE_LANGUAGE:CXX>:${flags}>"
        "$<$<COMPILE_LANGUAGE:CUDA>:-Wno-deprecated-declarations;${nvcc_flags}>")
    target_link_libraries(check_case_runner PUBLIC ${texspan_cuda_runtime} ${CMAKE_DL_LIBS})

    add_executable(check_cases cases/copies.cpp cases/objects.cpp cases/driver.cpp cases/kernels.cu
        cases/layout_idioms.cpp cases/lifetime_idioms.cpp)
    texspan_defaults(check_cases)
    target_link_libraries(check_cases PRIVATE check_case_runner)
    find_package(OpenGL COMPONENTS OpenGL EGL)
    if(OpenGL_EGL_FOUND)
        target_sources(check_cases PRIVATE cases/opengl.cpp)
        target_link_libraries(check_cases PRIVATE OpenGL::OpenGL OpenGL::EGL)
    endif()
    find_package(Vulkan)
    if(Vulkan_FOUND)
        target_sources(check_cases PRIVATE cases/vulkan.cpp)
        target_link_libraries(check_cases PRIVATE Vulkan::Vulkan)
    endif()

    # Apart, since texspan::legacy stands between a program and its launches.
    if(TEXSPAN_LEGACY)
        add_executable(check_reference_cases cases/references.cu)
        texspan_defaults(check_reference_cases)
        target_link_libraries(check_reference_cases PRIVATE check_case_runner texspan::legacy)
    endif()
endif()
