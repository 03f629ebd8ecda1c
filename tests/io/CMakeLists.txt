texspan_add_test(io SOURCES regions.cpp side_files.cpp beside_hdf5.cpp LIBRARIES texspan::io texspan_import::hdf5)
target_include_directories(test_io SYSTEM PRIVATE ${TEXSPAN_hdf5_INCLUDE})

if(TEXSPAN_CLI)
    file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
    texspan_add_pytest(io ${scripts})
endif()
