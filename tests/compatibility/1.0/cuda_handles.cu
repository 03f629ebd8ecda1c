// CUDA's own types, into texspan and out of it.

#include "check.hpp"

#include <texspan/texspan.hpp>

namespace ts = texspan;

__global__ void fetch_both_ways(ts::sampler2d<float2> in, ts::view<float2> out) {
    out[{0}] = in.sample({1.5F, 0.5F});
    out[{1}] = tex2D<float2>(in.native_handle(), 1.5F, 0.5F);
}

int main() {
    const ts::device gpu = ts::device::best();
    if (!gpu.is_cuda()) {
        return skipped;
    }
    ts::mipmapped<ts::array2d<float2>> levels{gpu, {3, 2}};
    const ts::mipmapped<ts::array2d<float2>> wrapped_levels{levels.native_handle()};
    cudaArray_t native = levels.level(0).native_handle();
    const ts::array2d<float2> image{native};
    CHECK(ts::any_array{native}.extent() == wrapped_levels.extent());

    ts::buffer<float2> rows{gpu, {3, 2}, ts::memory_kind::pitched};
    const cudaPitchedPtr pitched = rows.view().pitched_ptr();
    const float2 texel = ts::vec<float, 2>{3, 4};
    ts::fill(rows, texel);

    const ts::stream own{gpu};
    const ts::event done{gpu};
    cudaStream_t native_stream = own.native_handle();
    ts::copy_async(ts::view<float2>{pitched, {3, 2}}, native, native_stream);
    ts::event{done.native_handle()}.record(native_stream);
    done.synchronize();
    CHECK(!ts::first_difference(levels.native_handle(), rows));

    const ts::texture2d<float2> texture{image};
    ts::buffer<float2> out{gpu, {2}, ts::memory_kind::managed};
    fetch_both_ways<<<1, 1>>>(texture.sampler(), out.view());
    CHECK(cudaDeviceSynchronize() == cudaSuccess && out.data()[0].x == 3 && out.data()[1].y == 4);
    CHECK(out.view().space() == ts::memory_space::managed && rows.view().space() == ts::memory_space::device);
    CHECK(ts::buffer<float>{gpu, {}, ts::memory_kind::pinned}.view().space() == ts::memory_space::pinned);
}
