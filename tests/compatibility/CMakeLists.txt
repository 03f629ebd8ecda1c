# Each folder is a user's project, written against that release. Once released it is never edited: later releases must
# pass it as it stands, and put what they add in a folder of their own.
foreach(release 1.0 1.1)
    add_subdirectory(${release})
    get_property(programs DIRECTORY ${release} PROPERTY BUILDSYSTEM_TARGETS)
    foreach(program ${programs})
        texspan_test_defaults(${program})
    endforeach()
endforeach()
if(TEXSPAN_VULKAN)
    target_sources(compatible_vulkan_sharing PRIVATE $<$<CONFIG:Sanitize>:${PROJECT_SOURCE_DIR}/tests/vulkan/foreign_leaks.cpp>)
endif()
