# The package lies in the build folder's python/, ready to import. The component "python" installs it for a wheel.

if(NOT SKBUILD AND TEXSPAN_TEST_PYTHON AND NOT Python_EXECUTABLE)
    set(Python_EXECUTABLE ${TEXSPAN_TEST_PYTHON})
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_folder OUTPUT_STRIP_TRAILING_WHITESPACE)
# Each run of pip brings nanobind in a new place.
unset(nanobind_DIR CACHE)
find_package(nanobind CONFIG REQUIRED HINTS ${nanobind_folder})

nanobind_add_module(texspan_python STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS
    interpolation.cpp module.cpp coordinates.cpp operators.cpp resampling.cpp strided.cpp texture_object.cpp window.cpp)
texspan_defaults(texspan_python)
texspan_kernel_sources(coordinates.cpp)
target_compile_definitions(texspan_python PRIVATE TEXSPAN_PYTHON_VERSION="${PROJECT_VERSION}")
target_link_libraries(texspan_python PRIVATE texspan::volume)
# Another package's CUDA runtime, or another texspan, must not meet this one's.
target_link_options(texspan_python PRIVATE LINKER:--exclude-libs,ALL)

set(package ${PROJECT_BINARY_DIR}/python/texspan)
set_target_properties(texspan_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/texspan/*.py* ${PROJECT_SOURCE_DIR}/python/texspan/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(file ${files} ${PROJECT_SOURCE_DIR}/include)
    cmake_path(GET file FILENAME name)
    file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()

set(for_wheel COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS texspan_python LIBRARY DESTINATION texspan ${for_wheel})
install(FILES ${files} DESTINATION texspan ${for_wheel})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include DESTINATION texspan ${for_wheel}
    REGEX "/include/texspan/(io|gl|legacy)$" EXCLUDE)
