find_package(nlohmann_json REQUIRED)
find_library(TEXSPAN_LIBDW dw REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp rules/*.cpp)
list(FILTER sources EXCLUDE REGEX "/subcommand\\.cpp$")
add_library(texspan_check STATIC ${sources})
texspan_defaults(texspan_check)
target_compile_definitions(texspan_check PRIVATE TEXSPAN_WITH_CUPTI=$<TARGET_EXISTS:CUDA::cupti>)
# Mostly the wording of findings, which is slow to optimize and seldom runs.
target_compile_options(texspan_check PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(texspan_check PRIVATE fmt::fmt nlohmann_json::nlohmann_json ${TEXSPAN_LIBDW} ${CMAKE_DL_LIBS})

if(NOT TARGET CUDA::cupti)
    return()
endif()

# The two libraries that go into the checked program. The command looks for them in ../lib/texspan.
file(GLOB sources CONFIGURE_DEPENDS inject/*.cpp)
add_library(texspan_check_calls MODULE ${sources} signature.cpp)
target_compile_options(texspan_check_calls PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(texspan_check_calls PRIVATE CUDA::cupti)
add_library(texspan_check_heap MODULE heap/hooks.cpp)
target_compile_options(texspan_check_heap PRIVATE -fno-exceptions -fno-builtin)

foreach(target texspan_check_calls texspan_check_heap)
    texspan_defaults(${target})
    # A sanitizer's runtime cannot be brought into a program that was built without it.
    target_compile_options(${target} PRIVATE -fno-sanitize=all)
    target_link_options(${target} PRIVATE -fno-sanitize=all LINKER:--as-needed LINKER:-z,nodelete)
    target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS})
    set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/texspan
        CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON INSTALL_RPATH_USE_LINK_PATH ON)
    add_dependencies(texspan_check ${target})
    if(TEXSPAN_INSTALL)
        cmake_path(SET folder NORMALIZE ${CMAKE_INSTALL_BINDIR}/../lib/texspan)
        install(TARGETS ${target} DESTINATION ${folder} COMPONENT cli)
    endif()
endforeach()
