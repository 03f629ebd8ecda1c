texspan_add_pytest(python test_bricks.py test_libraries.py test_manual.py test_ndimage.py test_process.py
    test_scipy_suite.py test_texture.py test_wheel.py)
