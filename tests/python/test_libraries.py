"""Arrays of CuPy, PyTorch and JAX: the CPU's bits, on their streams and from their allocators."""

import gc
import itertools

import numpy as np
import pytest
import texspan as ts
from cases import MODES, all_calls, assert_same_bits, noise
from texspan import ndimage


def calls_with_results(order):
    random = np.random.default_rng(order)
    for shape, dtype in itertools.product(
        [(37,), (21, 35), *[(191, 183)] * (order in (1, 3)), (17, 19, 45), (3, 4, 5, 6)], "fdhFe?"
    ):
        values = noise(shape, dtype)
        for name, arguments in all_calls(random, shape):
            options = {"order": order, "mode": random.choice(MODES).item(), "prefilter": random.random() < 0.8}
            yield name, values, arguments | options, getattr(ndimage, name)(values, **arguments, **options)
        for name in ("spline_filter", "spline_filter1d") if order > 1 and dtype != "F" else ():
            yield name, values, {"order": order}, getattr(ndimage, name)(values, order)


def moved(arguments, convert):
    return {name: convert(value) if isinstance(value, np.ndarray) else value for name, value in arguments.items()}


@pytest.mark.parametrize("order", range(6))
def test_cupy_gets_the_cpus_bits(order, cupy):
    for name, values, arguments, expected in calls_with_results(order):
        found = getattr(ndimage, name)(cupy.asarray(values), **moved(arguments, cupy.asarray))
        assert isinstance(found, cupy.ndarray)
        assert_same_bits(found.get(), expected, (name, values.shape, arguments))


@pytest.mark.parametrize("order", range(6))
def test_pytorch_gets_the_cpus_bits(order, torch, device):
    for name, values, arguments, expected in calls_with_results(order):
        arguments = moved(arguments, lambda array: torch.tensor(array, device=device))
        found = getattr(ndimage, name)(torch.tensor(values, device=device), **arguments)
        assert found.device.type == device
        assert_same_bits(found.cpu().numpy(), expected, (name, values.shape, arguments))


def test_tensors_of_any_layout_type_and_device_argument(torch, device):
    values = torch.tensor(noise((9, 11, 13))).bfloat16().permute(2, 0, 1)
    expected = torch.tensor(ndimage.zoom(values.float().numpy(), 1.5))
    assert torch.equal(ndimage.zoom(values.to(device), 1.5).cpu(), expected.bfloat16())
    assert torch.equal(ndimage.zoom(values, 1.5, torch.float32, device=device), expected)
    output = torch.empty(expected.shape[::-1], device=device).permute(2, 1, 0)
    assert ndimage.zoom(values.to(device), 1.5, output, memory="30K") is output
    assert torch.equal(output.cpu(), expected)
    waves = torch.tensor(noise((5, 7), "F"), device=device)
    assert torch.equal(ndimage.shift(waves.conj(), 0), waves.conj())
    with pytest.raises(ValueError, match="input requires a gradient"):
        ndimage.zoom(torch.ones(3, requires_grad=True), 2)
    with pytest.raises(ValueError, match="on meta"):
        ndimage.zoom(torch.ones(3, device="meta"), 2)


def test_jax_gets_its_own_kind_back(device, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = pytest.importorskip("jax")
    values, points = noise((9, 11)), noise((2, 5), seed=1) / 12
    there = jax.device_put((values, points), jax.devices(device)[0])
    found = ndimage.map_coordinates(*there)
    assert isinstance(found, jax.Array) and found.device == there[0].device
    assert_same_bits(np.asarray(found), ndimage.map_coordinates(values, points))
    assert_same_bits(np.asarray(ndimage.rotate(there[0], 30)), ndimage.rotate(values, 30))
    with pytest.raises(TypeError, match="output is a jax"):
        ndimage.shift(there[0], 1, output=there[0])


def test_arrays_on_two_devices_are_refused(cupy):
    here, there = np.ones((2, 3), "f"), cupy.ones((2, 3), "f")
    with pytest.raises(ValueError, match="coordinates is on cuda:0, and the call runs on cpu"):
        ndimage.map_coordinates(here, there)
    with pytest.raises(ValueError, match="device is 'cpu', and the input is on cuda:0"):
        ndimage.zoom(there, 2, device="cpu")
    with pytest.raises(TypeError, match="output is a numpy"):
        ndimage.shift(there, 2, here)
    with pytest.raises(ValueError, match="points is on cuda:0, and the texture on cpu"):
        ts.Texture(here, device="cpu").sample(there.T)
    with pytest.raises(RuntimeError, match="no CUDA device 99"):
        ndimage.zoom(here, 2, device="cuda:99")


WAIT = """extern "C" __global__ void wait(volatile int* gate) {
    for (long long start = clock64(); *gate == 0 && clock64() - start < 20000000000LL;) {}
}"""


@pytest.mark.parametrize("library", ["cupy", "torch"])
def test_a_call_queues_behind_a_side_streams_work_and_does_not_wait(library, cupy):
    torch = pytest.importorskip("torch") if library == "torch" else None
    values = noise((33, 45, 57))
    gate = np.frombuffer(cupy.cuda.alloc_pinned_memory(4), np.int32, 1)
    wait = cupy.RawKernel(WAIT, "wait")
    side = torch.cuda.Stream() if torch else cupy.cuda.Stream(non_blocking=True)
    source = torch.tensor(values, device="cuda") if torch else cupy.asarray(values)
    late = source * 0
    cupy.cuda.Device().synchronize()
    # The first round loads the kernels and fills the allocator's pool, either of which may wait for the device.
    for is_open in (1, 0):
        gate[0] = is_open
        with torch.cuda.stream(side) if torch else side:
            late *= 0
            with cupy.cuda.ExternalStream(side.cuda_stream) if torch else side:
                wait((1,), (1,), (np.uint64(gate.ctypes.data),))
            late += source
            results = [ndimage.rotate(late, 30, order=order) for order in (0, 1, 3)]
        assert is_open or not (side.query() if torch else side.done)
        gate[0] = 1
        side.synchronize()
        for order in (3, 1, 0):
            assert_same_bits(cupy.asarray(results.pop()).get(), ndimage.rotate(values, 30, order=order))


def test_working_memory_comes_from_cupys_pool_and_goes_back(cupy):
    pool = cupy.cuda.MemoryPool()
    values = cupy.ones((40, 50, 60), "f")
    with cupy.cuda.using_allocator(pool.malloc):
        ndimage.shift(values, 0.5, output=values)
        held = pool.total_bytes()
        assert held >= values.nbytes and pool.used_bytes() == 0
        for _ in range(1000):
            ndimage.shift(values, 0.5, output=values)
        assert pool.total_bytes() == held


def test_a_graph_captures_a_call_while_a_texture_is_collected(gpu, torch):
    values = torch.zeros((17, 19, 21), device="cuda")
    ndimage.zoom(values, 2)
    field = ts.Texture(values)
    assert field.handle
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        del field
        gc.collect()
        result = ndimage.zoom(values, 2)
    values.copy_(torch.tensor(noise(values.shape)))
    graph.replay()
    assert_same_bits(result.cpu().numpy(), ndimage.zoom(noise(values.shape), 2))


@pytest.mark.parametrize(
    ("shape", "layered", "fetch"),
    [
        ((9,), False, "tex1D<float>(field, x)"),
        ((7, 9), False, "tex2D<float>(field, x, y)"),
        ((5, 7, 9), False, "tex3D<float>(field, x, y, z)"),
        ((5, 9), True, "tex1DLayered<float>(field, x, 2)"),
        ((5, 7, 9), True, "tex2DLayered<float>(field, x, y, 2)"),
    ],
)
def test_a_raw_kernel_reads_the_handle(shape, layered, fetch, cupy):
    source = f"""extern "C" __global__ void read(cudaTextureObject_t field, float x, float y, float z, float* out) {{
        *out = {fetch};
    }}"""
    read, out = cupy.RawKernel(source, "read"), cupy.zeros(1, "f")
    sizes = np.array(shape[layered:])
    point = np.array([1.25, -1.75, 8.5])[-len(sizes) :]
    for address, dtype in itertools.product(["clamp", "wrap", "mirror", "border"], "fB"):
        field = ts.Texture(np.zeros(shape, dtype), address=address, border=5, layered=layered)
        handle = field.handle
        field.update(cupy.asarray(noise(shape, dtype)))
        place = [*((point + 0.5) / (sizes if field.normalized else 1))[::-1], 0, 0][:3]
        read((1,), (1,), (handle, *map(np.float32, place), out))
        assert out.item() == pytest.approx(field.sample(point, 2 if layered else None), abs=1)


@pytest.mark.parametrize(
    ("filter", "address", "dtype", "channels"),
    [
        ("cubic", "mirror", "f", 1),
        ("linear", "border", "e", 4),
        ("quintic", "border", "H", 2),
        ("nearest", "wrap", "h", 1),
    ],
)
def test_a_raw_kernel_samples_as_the_texture_does(filter, address, dtype, channels, cupy):
    field = ts.Texture(noise((5, 7, 9, channels), dtype), filter=filter, address=address, border=5, channels=True)
    source = f"""#include <texspan/texspan.hpp>
    using Sampler = {field.sampler_type};
    extern "C" __global__ void read(Sampler field, const float3* points, Sampler::value_type* out) {{
        const float3 p = points[threadIdx.x];
        out[threadIdx.x] = field.sample({{p.z + 0.5f, p.y + 0.5f, p.x + 0.5f}});
    }}"""
    points = cupy.asarray(np.random.default_rng(0).integers(-200, 700, (100, 3)) / 64, "f")
    expected = field.sample(points)
    out = cupy.zeros_like(expected)
    read = cupy.RawKernel(source, "read", options=("-std=c++20", f"-I{ts.get_include()}"))
    read((1,), (100,), (field.sampler, points, out))
    np.testing.assert_allclose(out.get(), expected.get(), atol=1e-3)
