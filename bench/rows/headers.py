"""What including texspan.hpp costs the compiler."""

import subprocess
import tempfile
from pathlib import Path

from . import Timing, median_seconds, row

ROOT = Path(__file__).resolve().parents[2]
ALLOWED_SECONDS = 2.0
SOURCE = """
#include <texspan/texspan.hpp>

void upload(const std::vector<float>& voxels) {
    texspan::array3d<float> volume{texspan::device::best(), {51, 3, 3}};
    texspan::copy(voxels, volume);
}
"""


@row("compile_copy", target=1)
def compile_a_file_that_copies(build: Path) -> Timing:
    """The baseline is a budget, and not a measurement."""
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "upload.cpp").write_text(SOURCE)
        command = ["g++", "-std=c++20", "-O2", f"-I{ROOT / 'include'}", "-c", "upload.cpp"]
        return Timing(median_seconds(lambda: subprocess.run(command, cwd=folder, check=True), 5), ALLOWED_SECONDS)
