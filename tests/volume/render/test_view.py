"""`texspan view`, driven through a virtual X server."""

import contextlib
import ctypes
import os
import shutil
import subprocess
import time

import nibabel
import numpy as np
import pytest
from PIL import ImageGrab
from scipy import ndimage

# Left, top, right and bottom in the window as it opens.
CORONAL, SAGITTAL = (234, 0, 676, 419), (678, 0, 1120, 419)
AXIAL, RENDERING = (234, 421, 676, 840), (678, 421, 1120, 840)


@pytest.fixture(autouse=True)
def needs_the_viewer(texspan):
    if texspan("view", "--help", status=None).stdout.find("texspan view head") < 0:
        pytest.skip("this build has no viewer")


@pytest.fixture
def display():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs the packages xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "1280x960x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        yield f":{int(server.stdout.readline())}"
        server.terminate()


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


class Viewer:
    def __init__(self, process, display):
        self.process, self.display = process, display
        self.window = eventually(lambda: self.xdotool("search", "--name", " - texspan$") or process.poll() is not None)
        assert process.poll() is None

    def xdotool(self, *words):
        environment = {**os.environ, "DISPLAY": self.display}
        return subprocess.run(
            ["xdotool", *map(str, words)], env=environment, capture_output=True, text=True
        ).stdout.strip()

    def shows(self, words):
        return eventually(lambda: words in self.xdotool("getwindowname", self.window))

    def look(self, box):
        return np.asarray(ImageGrab.grab(box, xdisplay=self.display)).astype(int)

    def point(self, x, y):
        self.xdotool("mousemove", "--window", self.window, x, y, "sleep", 0.2)

    def drag_until(self, button, start, step, condition):
        def drag():
            self.point(*start)
            moves = ("mousemove_relative", *step, "sleep", 0.1) * 5
            self.xdotool("mousedown", button, "sleep", 0.2, *moves, "mouseup", button, "sleep", 0.2)
            return condition()

        eventually(drag)

    def close_as_a_window_manager_does(self):
        x11 = ctypes.CDLL("libX11.so.6")
        x11.XOpenDisplay.restype = ctypes.c_void_p
        connection = ctypes.c_void_p(x11.XOpenDisplay(self.display.encode()))
        protocols, delete = (x11.XInternAtom(connection, name, 0) for name in (b"WM_PROTOCOLS", b"WM_DELETE_WINDOW"))
        client_message = (ctypes.c_long * 24)(33, 0, 0, 0, int(self.window), protocols, 32, delete)
        x11.XSendEvent(connection, ctypes.c_ulong(int(self.window)), 0, ctypes.c_long(0), client_message)
        x11.XCloseDisplay(connection)


@pytest.fixture
def open_viewer(build, display, device):
    with contextlib.ExitStack() as stack:

        def start(file, *flags):
            environment = {**os.environ, "DISPLAY": display, "WAYLAND_DISPLAY": ""}
            # Mesa keeps some of its memory to the end.
            environment["ASAN_OPTIONS"] = environment.get("ASAN_OPTIONS", "") + ":detect_leaks=0"
            command = [build / "bin" / "texspan", "view", file, "--device", device, *flags]
            process = stack.enter_context(subprocess.Popen(command, env=environment))
            stack.callback(process.kill)
            return Viewer(process, display)

        yield start


def test_the_mouse_changes_what_is_shown(open_viewer, tmp_path):
    # A bar from right to left in the middle, and a block off every middle plane; the second frame is 1000 brighter.
    volume = np.zeros((41, 35, 31), np.int16)
    volume[4:37, 14:21, 12:19] = 100
    volume[27:36, 24:33, 21:29] = 200
    nibabel.save(nibabel.Nifti1Image(np.stack([volume, volume + 1000], -1), np.eye(4)), tmp_path / "bar.nii.gz")
    viewer = open_viewer(tmp_path / "bar.nii.gz")
    viewer.point(5, 800)
    viewer.shows("bar.nii.gz (20, 17, 15) = 100")

    def white(box):
        return np.mean(viewer.look(box).min(-1) > 240)

    eventually(lambda: viewer.look(RENDERING).mean() > 8)
    assert max(white(CORONAL), white(SAGITTAL), white(AXIAL)) == 0

    # The subject's right is on the left, at 442 / 41 pixels a voxel.
    viewer.point(336, 102)
    viewer.shows("(31, 17, 25) = 0")
    viewer.xdotool("click", 1)
    eventually(lambda: min(white(SAGITTAL), white(AXIAL)) > 0.02)
    assert white(CORONAL) == 0
    viewer.xdotool("click", "--repeat", 9, "--delay", 20, 4)
    viewer.shows("(31, 26, 25) = 200")
    eventually(lambda: white(CORONAL) > 0.02)

    before = viewer.look(RENDERING).max(-1) > 40
    viewer.drag_until(1, (800, 630), (20, 0), lambda: np.mean((viewer.look(RENDERING).max(-1) > 40) != before) > 0.04)
    viewer.drag_until(3, (300, 450), (0, 20), lambda: white(AXIAL) == 0)

    viewer.point(140, 17)
    viewer.xdotool("click", 1)
    viewer.shows("(31, 26, 25) = 1200")
    eventually(lambda: white(AXIAL) > 0.7)

    viewer.close_as_a_window_manager_does()
    assert viewer.process.wait(60) == 0


def test_an_overlay_on_another_grid_follows_the_slices_and_can_be_hidden(open_viewer, tmp_path):
    # The same block in the world: from voxel 26 to 35 along x, and off the middle planes of x and z.
    volume = np.zeros((41, 35, 31), np.int16)
    volume[26:36, 12:22, 20:28] = 200
    nibabel.save(nibabel.Nifti1Image(volume, np.eye(4)), tmp_path / "block.nii")
    coarse = nibabel.Nifti1Image(volume[::2, ::2, ::2], nibabel.affines.from_matvec(2 * np.eye(3), [0.5] * 3))
    coarse = coarse.as_reoriented(np.array([[2, -1], [0, 1], [1, -1]]))
    coarse.header.set_intent("label")
    nibabel.save(coarse, tmp_path / "atlas.nii.gz")
    viewer = open_viewer(tmp_path / "block.nii", "--overlay", tmp_path / "atlas.nii.gz")

    def parts(box):
        """The pixels that are bright, and those that have a color, without the thin lines and the letters."""
        seen = viewer.look(box)
        return [
            ndimage.binary_opening(part, np.ones((5, 5))) for part in (seen.min(-1) > 127, np.ptp(seen, axis=-1) > 15)
        ]

    def covers_the_block(box):
        bright, colored = parts(box)
        return bright.sum() > 5000 and np.sum(bright != colored) < 0.1 * bright.sum()

    eventually(lambda: covers_the_block(CORONAL))
    assert not parts(AXIAL)[1].any()
    viewer.point(336, 102)
    viewer.shows("(31, 17, 25) = 200")
    viewer.xdotool("click", 1)
    eventually(lambda: covers_the_block(AXIAL) and covers_the_block(SAGITTAL))
    viewer.point(17, 142)
    viewer.xdotool("click", 1)
    eventually(lambda: not parts(AXIAL)[1].any() and parts(AXIAL)[0].any())


def test_an_image_follows_the_windows_size_and_escape_closes_it(open_viewer, tmp_path):
    np.save(tmp_path / "square.npy", np.full((9, 9), 5, np.float32))
    viewer = open_viewer(tmp_path / "square.npy")
    for width, height, side in [(700, 300, 300), (40, 30, 0), (1234, 900, 900)]:
        viewer.xdotool("windowsize", viewer.window, width, height)
        eventually(lambda area=side**2: abs(np.sum(viewer.look((234, 0, 1280, 960)).min(-1) > 240) - area) <= area / 50)
    viewer.point(600, 300)
    viewer.xdotool("windowfocus", viewer.window, "key", "Escape")
    assert viewer.process.wait(60) == 0


def test_with_no_display_it_says_so_and_points_to_render(texspan, tmp_path):
    np.save(tmp_path / "in.npy", np.ones((3, 5, 7), np.uint8))
    environment = {name: value for name, value in os.environ.items() if not name.endswith("DISPLAY")}
    message = texspan("view", tmp_path / "in.npy", env=environment, status=1).stderr
    assert "no display" in message and "texspan render" in message
