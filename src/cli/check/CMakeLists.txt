target_sources(texspan_cli PRIVATE check.cpp)
target_link_libraries(texspan_cli PRIVATE texspan_check)
