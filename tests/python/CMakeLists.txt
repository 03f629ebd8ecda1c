texspan_add_pytest(python test_bricks.py test_compatibility.py test_learning_examples.py test_libraries.py
    test_manual.py test_ndimage.py test_process.py test_resize.py test_scipy_suite.py test_texture.py test_torch.py
    test_wheel.py)
