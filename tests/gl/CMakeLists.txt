texspan_kernel_sources(kernel_test.cpp)
texspan_add_test(gl SOURCES support.cpp copy_test.cpp error_test.cpp kernel_test.cpp round_trip_test.cpp
    LIBRARIES texspan::gl texspan_import::epoxy)
