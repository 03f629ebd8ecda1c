texspan_add_test(failures SOURCES failure_test.cpp failing_cpu.cpp LIBRARIES texspan::io)

if(TEXSPAN_CUDA)
    target_sources(test_failures PRIVATE failing_cuda.cpp)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS failing_cuda.cpp)
    file(STRINGS failing_cuda.cpp wrapped REGEX "^WRAP")
    list(TRANSFORM wrapped REPLACE "^WRAP.([A-Za-z0-9]+),.*" "LINKER:--wrap=\\1")
    target_link_options(test_failures PRIVATE ${wrapped} LINKER:--wrap=dlsym)
endif()
