# The two parsers outside texspan::io are compiled again, since their own targets need CUDA.
add_executable(fuzz fuzz.cpp private_folder.cpp targets.cpp
    ${PROJECT_SOURCE_DIR}/src/check/signature.cpp ${PROJECT_SOURCE_DIR}/src/legacy/symbol_uses.cpp)
texspan_defaults(fuzz)
target_include_directories(fuzz PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(fuzz PRIVATE texspan::io fmt::fmt)
target_link_options(fuzz PRIVATE LINKER:--wrap=open)

if(TEXSPAN_FUZZ)
    target_compile_definitions(fuzz PRIVATE TEXSPAN_WITH_LIBFUZZER)
    target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
else()
    target_compile_options(fuzz PRIVATE $<$<CONFIG:Release>:-O0>)
    texspan_add_pytest(fuzz test_seeds.py)
endif()
