texspan_kernel_sources(released_bits_test.cpp own_kernels_test.cpp)
texspan_add_test(sampling
    SOURCES arguments_test.cpp derivatives_test.cpp own_kernels_test.cpp released_bits_test.cpp resize_test.cpp
        same_bits_test.cpp
    LIBRARIES texspan::volume)
if(TEXSPAN_CUDA)
    target_sources(test_sampling PRIVATE streams_test.cu)
endif()

add_executable(test_gather_points gather_points.cpp)
texspan_test_defaults(test_gather_points)
target_include_directories(test_gather_points PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_gather_points PRIVATE texspan::volume GTest::gmock)
if(TEXSPAN_CLI)
    texspan_add_pytest(sampling test_scipy.py)
endif()
