texspan_add_test(render SOURCES renderer_test.cpp LIBRARIES texspan::volume)

if(TEXSPAN_CLI)
    texspan_add_pytest(render test_render.py test_render_files.py test_planes.py)
    if(TEXSPAN_GL)
        texspan_add_pytest(render test_view.py)
    endif()
endif()
