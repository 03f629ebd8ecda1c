find_package(GTest REQUIRED)
include(GoogleTest)

set(TEXSPAN_TEST_PYTHON python3 CACHE STRING "A Python that has the packages of tests/requirements.txt")
set(TEXSPAN_TEST_VOLUMES ${PROJECT_SOURCE_DIR}/../shared/volumes
    CACHE PATH "A folder of real volume files with their expected.tsv; tests that read it skip when it is absent")

function(texspan_test_defaults target)
    texspan_defaults(${target})
    # Tests take longer to optimize than to run.
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:$<IF:$<COMPILE_LANGUAGE:CUDA>,-Xcompiler=-Og,-Og>>)
endfunction()

# texspan_add_test(NAME SOURCES... LIBRARIES...): a GoogleTest program, built as bin/test_NAME.
function(texspan_add_test name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
    add_executable(test_${name} ${arg_SOURCES})
    texspan_test_defaults(test_${name})
    target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_link_libraries(test_${name} PRIVATE ${arg_LIBRARIES} fmt::fmt GTest::gmock GTest::gtest_main)
    gtest_discover_tests(test_${name} TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
        NO_PRETTY_VALUES PROPERTIES TIMEOUT 600 ENVIRONMENT TEXSPAN_VOLUMES=${TEXSPAN_TEST_VOLUMES})
endfunction()

# texspan_add_pytest(NAME FILES...): one test for each Python file; conftest.py has their fixtures.
function(texspan_add_pytest name)
    foreach(file ${ARGN})
        get_filename_component(stem ${file} NAME_WE)
        add_test(NAME ${name}.${stem} COMMAND ${TEXSPAN_TEST_PYTHON} -m pytest -q ${file}
            WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
        set_tests_properties(${name}.${stem} PROPERTIES TIMEOUT 1200 SKIP_RETURN_CODE 77
            ENVIRONMENT "TEXSPAN_BUILD=${PROJECT_BINARY_DIR};TEXSPAN_VOLUMES=${TEXSPAN_TEST_VOLUMES}")
    endforeach()
endfunction()

texspan_add_pytest(docs test_docs.py)
add_subdirectory(core)
add_subdirectory(guest)
add_subdirectory(compatibility)
if(TEXSPAN_IO)
    add_subdirectory(failures)
endif()
# These build other projects, which a sanitizer's flags would not reach.
if(NOT CMAKE_BUILD_TYPE STREQUAL "Sanitize")
    add_subdirectory(release)
endif()
if(TEXSPAN_VOLUME)
    add_subdirectory(sampling)
endif()
foreach(part volume io gl vulkan check legacy python)
    string(TOUPPER ${part} name)
    if(TEXSPAN_${name})
        add_subdirectory(${part})
    endif()
endforeach()
if(TEXSPAN_IO)
    add_subdirectory(fuzz)
endif()

# For `make test PART=FOLDER`: a target for what the folder's scripts run from outside it.
foreach(part check compatibility io legacy volume)
    set(run_by_${part} texspan_cli)
endforeach()
set(run_by_python texspan_python old_driver)
set(run_by_release texspan_parts check_fake_driver)
get_property(folders DIRECTORY PROPERTY SUBDIRECTORIES)
foreach(folder ${folders})
    cmake_path(GET folder FILENAME part)
    add_custom_target(texspan_for_${part})
    foreach(target ${run_by_${part}})
        if(TARGET ${target})
            add_dependencies(texspan_for_${part} ${target})
        endif()
    endforeach()
endforeach()
