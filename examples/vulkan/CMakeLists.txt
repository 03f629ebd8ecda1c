find_package(Vulkan REQUIRED COMPONENTS glslangValidator)

add_custom_command(OUTPUT read_volume.h DEPENDS read_volume.comp
    COMMAND Vulkan::glslangValidator --quiet -V --vn read_volume -o read_volume.h ${CMAKE_CURRENT_SOURCE_DIR}/read_volume.comp)
texspan_add_example(postprocess_vulkan postprocess_vulkan.cpp texspan::vulkan Vulkan::Vulkan)
target_sources(postprocess_vulkan PRIVATE read_volume.h
    $<$<CONFIG:Sanitize>:${PROJECT_SOURCE_DIR}/tests/vulkan/foreign_leaks.cpp>)
target_include_directories(postprocess_vulkan SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
