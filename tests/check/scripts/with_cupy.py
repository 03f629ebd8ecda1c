"""A correct CuPy program with textures, a surface, strided copies, pools, a stream and a graph."""

import cupy as cp
import cupyx
import numpy as np
from cupy.cuda import runtime, texture
from cupyx.scipy import ndimage

host = np.arange(3 * 5 * 7, dtype=np.float32).reshape(3, 5, 7)
channels = texture.ChannelFormatDescriptor(32, 0, 0, 0, runtime.cudaChannelFormatKindFloat)
array = texture.CUDAarray(channels, 7, 5, 3, runtime.cudaArraySurfaceLoadStore)
source = texture.ResourceDescriptor(runtime.cudaResourceTypeArray, cuArr=array)
field = texture.TextureObject(source, texture.TextureDescriptor())
# An argument equal to the handle, while the array is still unwritten.
out = cp.full(host.shape, field.ptr, dtype=cp.int64).astype(cp.float32)
array.copy_from(host)

module = cp.RawModule(
    code="""
    extern "C" __global__ void fetch(cudaTextureObject_t in, float* out) {
        out[(blockIdx.y * 5 + blockIdx.x) * 7 + threadIdx.x] = tex3D<float>(in, threadIdx.x, blockIdx.x, blockIdx.y);
    }
    extern "C" __global__ void store(cudaSurfaceObject_t out) {
        surf3Dwrite(2.f, out, threadIdx.x * 4, blockIdx.x, blockIdx.y);
    }"""
)
module.get_function("fetch")((5, 3), (7,), (field, out))
assert (out.get() == host).all()
surface = texture.SurfaceObject(source)
module.get_function("store")((5, 3), (7,), (surface,))
array.copy_to(out)
assert (out.get() == 2).all()

volume = cp.asarray(host)
assert (volume.transpose(2, 0, 1)[::2, :, 1:4].get() == host.transpose(2, 0, 1)[::2, :, 1:4]).all()
assert (cp.asarray(host[:, ::2, 1:]).get(order="F") == host[:, ::2, 1:]).all()
column = np.empty((15, 2), np.float32)
runtime.memcpy2D(column.ctypes.data, 8, volume.data.ptr + 4, 28, 8, 15, runtime.memcpyDeviceToHost)
assert (column == host.reshape(15, 7)[:, 1:3]).all()
for data in (volume, volume[0]):
    same = ndimage.affine_transform(data, cp.eye(data.ndim + 1, dtype=cp.float32), order=1, texture_memory=True)
    assert cp.allclose(same, data)

# Textures over pieces of the pool, on a stream of their own.
fetch = cp.RawKernel(
    """extern "C" __global__ void fetch(cudaTextureObject_t in, float* out) {
        out[threadIdx.x] = tex1Dfetch<float>(in, threadIdx.x);
    }""",
    "fetch",
)
with cp.cuda.Stream(non_blocking=True) as stream:
    for count in (35, 7, 105):
        values, fetched = cp.arange(count, dtype=cp.float32), cp.empty(count, cp.float32)
        piece = texture.ResourceDescriptor(
            runtime.cudaResourceTypeLinear, arr=values, chDesc=channels, sizeInBytes=values.nbytes
        )
        listed = texture.TextureObject(piece, texture.TextureDescriptor())
        fetch((1,), (count,), (listed, fetched))
        assert (fetched.get() == np.arange(count)).all()

    # A graph, replayed after its input has changed.
    stream.begin_capture()
    fetch((1,), (count,), (listed, fetched))
    graph = stream.end_capture()
    values.fill(3)
    graph.launch(stream)
    assert (fetched.get() == 3).all()

# Pinned staging, a pool that is emptied, and the stream-ordered and managed allocators.
pinned = cupyx.empty_pinned(host.shape, host.dtype)
assert (volume.get(out=pinned) == host).all()
cp.get_default_memory_pool().free_all_blocks()
for allocator in (cp.cuda.MemoryAsyncPool().malloc, cp.cuda.malloc_managed):
    with cp.cuda.using_allocator(allocator):
        for size in (5, 105, 35):
            assert (cp.asarray(host.ravel()[:size]).copy().get() == host.ravel()[:size]).all()
