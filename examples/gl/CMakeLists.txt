find_package(PNG REQUIRED)

texspan_add_example(postprocess_gl postprocess_gl.cpp texspan::gl texspan_import::epoxy)
texspan_add_example(cloth_gl cloth_gl.cpp texspan::gl texspan_import::epoxy PNG::PNG)
