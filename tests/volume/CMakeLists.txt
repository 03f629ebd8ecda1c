find_package(hwy REQUIRED)

texspan_kernel_sources(kernels_test.cpp)
texspan_add_test(volume SOURCES resampler_test.cpp bricks_test.cpp frames_test.cpp kernels_test.cpp LIBRARIES texspan::volume hwy::hwy)

if(TEXSPAN_CLI)
    texspan_add_pytest(volume test_resample.py test_world.py test_grids.py test_sample.py test_large.py)
endif()
add_subdirectory(render)
