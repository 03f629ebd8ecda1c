find_package(hwy REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp bricks/*.cpp ../sampling/*.cpp ../sampling/*/*.cpp)
add_library(texspan_volume STATIC ${sources})
texspan_part(texspan_volume volume)
texspan_defaults(texspan_volume)
target_link_libraries(texspan_volume PUBLIC texspan::texspan PRIVATE fmt::fmt hwy::hwy Threads::Threads)

texspan_kernel_sources(../sampling/general/linear.cpp ../sampling/general/operations.cpp ../sampling/resizing/votes.cpp)
if(TEXSPAN_CUDA)
    file(GLOB kernels CONFIGURE_DEPENDS ../sampling/cuda/*.cu)
    target_sources(texspan_volume PRIVATE ${kernels})
endif()
add_subdirectory(render)
