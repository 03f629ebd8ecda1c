target_sources(texspan_volume PRIVATE camera.cpp drawing.cpp plan.cpp render_bricks.cpp renderer.cpp survey.cpp
    textured_brick.cpp)
target_sources(texspan_volume PRIVATE edges.cpp ink.cpp lettering.cpp overlay.cpp plane_sampler.cpp planes.cpp)
if(TEXSPAN_CUDA)
    # texspan_kernel_sources() marks a file only for the targets of the folder that calls it.
    set_source_files_properties(textured_brick.cpp TARGET_DIRECTORY texspan_volume PROPERTIES LANGUAGE CUDA)
endif()
