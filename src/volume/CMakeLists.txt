find_package(hwy REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp bricks/*.cpp cpu/*.cpp)
add_library(texspan_volume STATIC ${sources})
texspan_part(texspan_volume volume)
texspan_defaults(texspan_volume)
target_link_libraries(texspan_volume PUBLIC texspan::texspan PRIVATE fmt::fmt hwy::hwy Threads::Threads)

if(TEXSPAN_CUDA)
    target_sources(texspan_volume PRIVATE cuda/resample.cu)
endif()
add_subdirectory(render)
