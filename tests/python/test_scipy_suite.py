import os
import re
import subprocess
import sys


def test_scipys_own_tests_pass_with_our_functions(device, tmp_path):
    # test_boundaries and test_boundaries2 call geometric_transform, too.
    selection = "not geometric_transform and not GeometricTransform and not test_boundaries"
    command = [sys.executable, "-m", "pytest", "-q", "-pscipy_swap", "-pno:cacheprovider", "-k", selection]
    command += ["--pyargs", "scipy.ndimage.tests.test_interpolation"]
    result = subprocess.run(
        command, cwd=tmp_path, env=os.environ | {"TEXSPAN_DEVICE": device}, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout[-5000:] + result.stderr
    assert int(re.search(r"(\d+) passed", result.stdout)[1]) > 800
    assert int(re.search(r"texspan took (\d+) calls", result.stdout)[1]) > 800
