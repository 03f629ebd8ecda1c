add_library(texspan_vulkan STATIC api.cpp buffer.cpp context.cpp description.cpp formats.cpp image.cpp imports.cpp loan.cpp
    resource.cpp staging.cpp timeline.cpp)
texspan_part(texspan_vulkan vulkan)
texspan_defaults(texspan_vulkan)
target_link_libraries(texspan_vulkan PUBLIC texspan::texspan PRIVATE fmt::fmt)
# Only Vulkan's headers: every function comes through the caller's loader.
find_path(TEXSPAN_vulkan_INCLUDE vulkan/vulkan_core.h HINTS $ENV{VULKAN_SDK}/include REQUIRED)
target_include_directories(texspan_vulkan SYSTEM PRIVATE ${TEXSPAN_vulkan_INCLUDE})
target_compile_definitions(texspan_vulkan PRIVATE VK_NO_PROTOTYPES)
# No file here touches a texel.
target_compile_options(texspan_vulkan PRIVATE $<$<CONFIG:Release>:-O1>)
