find_package(Vulkan REQUIRED)

texspan_kernel_sources(kernels.cpp)
texspan_add_test(vulkan SOURCES support.cpp kernels.cpp compressed_test.cpp error_test.cpp order_test.cpp round_trip_test.cpp
    LIBRARIES texspan::vulkan Vulkan::Vulkan)
target_sources(test_vulkan PRIVATE foreign_leaks.cpp)
target_include_directories(test_vulkan PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_compile_definitions(test_vulkan PRIVATE TEXSPAN_DECODED="${CMAKE_CURRENT_SOURCE_DIR}/decoded_by_mesa.bin")
