add_library(texspan_gl STATIC copy.cpp description.cpp formats.cpp headless_context.cpp loan.cpp mapping.cpp
    objects.cpp pixels.cpp registration.cpp relay.cpp)
texspan_part(texspan_gl gl)
texspan_defaults(texspan_gl)
target_link_libraries(texspan_gl PUBLIC texspan::texspan PRIVATE fmt::fmt)
texspan_link_library(texspan_gl epoxy epoxy/gl.h)
# No file here touches a texel.
target_compile_options(texspan_gl PRIVATE $<$<CONFIG:Release>:-O1>)
