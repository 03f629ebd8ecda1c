find_package(dlpack REQUIRED)

texspan_add_test(copy
    SOURCES copy_test.cpp copy_property_test.cpp embedding_test.cpp manual_test.cpp refusal_test.cpp fake_gpu.cpp random_side.cpp
    LIBRARIES texspan::texspan dlpack::dlpack)
if(TEXSPAN_CUDA)
    texspan_add_test(cuda SOURCES cuda_embedding_test.cu cuda_handles_test.cu LIBRARIES texspan::texspan)

    add_library(old_driver SHARED old_driver.cpp)
    texspan_defaults(old_driver)
    target_include_directories(old_driver SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
    set_target_properties(old_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/old_driver)
    texspan_add_test(old_driver SOURCES old_driver_test.cpp LIBRARIES texspan::texspan)
    target_compile_definitions(test_old_driver PRIVATE TEXSPAN_OLD_DRIVER="$<TARGET_FILE:old_driver>")
    add_dependencies(test_old_driver old_driver)
endif()

find_package(OpenMP COMPONENTS CXX)
if(OpenMP_FOUND)
    add_executable(test_openmp bound_by_openmp.cpp)
    texspan_test_defaults(test_openmp)
    target_link_libraries(test_openmp PRIVATE texspan::texspan GTest::gtest_main ${OpenMP_CXX_LIBRARIES})
    gtest_add_tests(TARGET test_openmp TEST_LIST bound)
    set_tests_properties(${bound} PROPERTIES ENVIRONMENT OMP_PROC_BIND=true SKIP_REGULAR_EXPRESSION "SKIPPED")
endif()

texspan_kernel_sources(fetches/fetch_all.cpp)
add_library(fetch_cases STATIC fetches/fetch_cases.cpp fetches/fetch_all.cpp)
texspan_defaults(fetch_cases)
target_include_directories(fetch_cases PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(fetch_cases PUBLIC texspan::texspan fmt::fmt)
add_executable(record_fetches fetches/record_fetches.cpp)
texspan_defaults(record_fetches)
target_link_libraries(record_fetches PRIVATE fetch_cases)
texspan_add_test(twin SOURCES fetches/twin_test.cpp LIBRARIES fetch_cases)
target_compile_definitions(test_twin PRIVATE TEXSPAN_RECORDING="${CMAKE_CURRENT_SOURCE_DIR}/fetches/recording.bin")

texspan_kernel_sources(run_time_types_test.cpp)
texspan_add_test(run_time_types SOURCES run_time_types_test.cpp LIBRARIES texspan::texspan dlpack::dlpack)

texspan_kernel_sources(sampler_test.cpp interpolate.cpp)
texspan_add_test(sampler SOURCES sampler_test.cpp LIBRARIES texspan::texspan)
add_executable(test_interpolate interpolate.cpp)
texspan_defaults(test_interpolate)
target_link_libraries(test_interpolate PRIVATE texspan::texspan)
texspan_add_pytest(core test_interpolation.py test_must_not_compile.py)

if(TEXSPAN_CUDA)
    # The examples are compiled by nvcc here, and this one must also compile without it.
    add_executable(first_texture_on_host ${PROJECT_SOURCE_DIR}/examples/first_texture.cpp)
    texspan_defaults(first_texture_on_host)
    target_link_libraries(first_texture_on_host PRIVATE texspan::texspan)
    add_test(NAME example.first_texture_on_host COMMAND first_texture_on_host)
endif()
