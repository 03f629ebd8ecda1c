"""The package as a guest in a process: threads, children, signals, memory and the driver."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import texspan as ts
from cases import assert_same_bits, noise
from texspan import ndimage


def test_eight_threads_get_the_results_of_one(device):
    values = noise((33, 45, 57))
    field = ts.Texture(values, filter="cubic", device=device)

    def work(number):
        turned = ndimage.rotate(values, number, order=number % 4, device=device)
        return turned, field.sample(noise((50, 3), seed=number) / 3)

    with ThreadPoolExecutor(8) as pool:
        for number, results in enumerate(list(pool.map(work, range(48)))):
            for found, expected in zip(results, work(number), strict=True):
                assert_same_bits(found, expected)


def test_python_runs_while_a_call_works():
    """The output is written in order. Only without the GIL can another thread see it begun and not finished."""
    values, output = np.ones((300, 300)), np.zeros((500, 500))
    call = threading.Thread(target=ndimage.zoom, args=(values, 5 / 3, output, 5))
    seen = set()
    call.start()
    while call.is_alive():
        seen.add((bool(output[0, 0]), bool(output[-1, -1])))
    assert (True, False) in seen


def test_the_number_of_threads_can_be_set(script):
    printed = script(
        """
        import os, numpy as np, texspan as ts
        for count in (1, 5):
            ts.set_num_threads(count)
            ts.ndimage.zoom(np.ones((300, 300)), 2)
            print(ts.get_num_threads(), len(os.listdir("/proc/self/task")))
        """,
        OPENBLAS_NUM_THREADS="1",
    )
    assert printed.split() == ["1", "1", "5", "5"]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_worker_process_computes_after_its_parent_has(method, device, script):
    printed = script(
        """
        import multiprocessing, sys, numpy as np
        from texspan import ndimage

        def work(device):
            return ndimage.rotate(np.random.default_rng(0).random((40, 90, 70), "f"), 30, device=device)

        if __name__ == "__main__":
            expected = work(None)
            print("libcuda" in open("/proc/self/maps").read())
            with multiprocessing.get_context(sys.argv[1]).Pool(2) as pool:
                print(*(np.array_equal(result, expected) for result in pool.map(work, [sys.argv[2]] * 2)))
        """,
        method,
        device,
    )
    assert printed.split() == ["False", "True", "True"]


def test_ctrl_c_stops_a_long_call(script):
    printed = script("""
        import os, signal, threading, time, numpy as np
        from texspan import ndimage

        output = np.zeros((400, 400, 400))

        def interrupt():
            while not output[0, 0, 0]:
                time.sleep(0.01)
            os.kill(os.getpid(), signal.SIGINT)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=interrupt).start()
        try:
            ndimage.zoom(np.ones((20, 20, 20)), 20, output, order=3)
        except KeyboardInterrupt:
            print(output[-1].any(), ndimage.zoom([1, 1], 2))
    """)
    assert printed == "False [1 1 1 1]"


def test_memory_does_not_grow_over_100000_calls(script):
    growth = script("""
        import contextlib, numpy as np, texspan as ts

        image, points = np.ones((4, 5), "f"), np.ones((2, 3))

        def work(rounds):
            for _ in range(rounds):
                ts.ndimage.shift(image, 0.5)
                ts.ndimage.affine_transform(image, points, order=0)
                ts.ndimage.map_coordinates(image, points)
                ts.Texture(image, device="cpu")
                with contextlib.suppress(ValueError):
                    ts.ndimage.map_coordinates(image[:0], points)
            return int(open("/proc/self/statm").read().split()[1]) * 4096

        before = work(500)
        print(work(20_000) - before)
    """)
    assert int(growth) < 300_000


def test_importing_loads_only_numpy_and_the_standard_library(script):
    printed = script("""
        import sys, numpy
        before = set(sys.modules)
        import texspan
        print(*{name.split(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
    """)
    assert printed == "texspan"


def test_too_old_a_driver_is_named_with_the_version_needed(build, script):
    if not (build / "lib" / "old_driver" / "libcuda.so.1").exists():
        pytest.skip("needs a build with CUDA")
    printed = script(
        """
        import texspan as ts

        class OnGpu:
            def __dlpack_device__(self):
                return 2, 0

            __dlpack__ = None

        print(ts.ndimage.zoom([1, 1], 2), [device.name for device in ts.devices()])
        for values, device in (([1, 1], "cuda"), (OnGpu(), None)):
            try:
                ts.ndimage.zoom(values, 2, device=device)
            except RuntimeError as error:
                print(error)
        """,
        LD_LIBRARY_PATH=str(build / "lib" / "old_driver"),
    )
    assert printed.startswith("[1 1 1 1] ['cpu']")
    assert printed.count("driver is for CUDA 11.4, and this texspan was built with CUDA 1") == 2


def test_devices_lists_the_cpu_first():
    cpu, *gpus = ts.devices()
    assert cpu.name == "cpu" and cpu.memory > 0
    assert all(gpu.name.startswith("cuda:") for gpu in gpus)
