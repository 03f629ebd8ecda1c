#include "sampling/planes.hpp"

#include "sampling/memory.hpp"

namespace texspan::volume::detail {
namespace {

template <class T>
memory_voxels<T> voxels_of(const any_view& memory) {
    const auto size = static_cast<std::int64_t>(sizeof(T));
    return {static_cast<const T*>(memory.data()), static_cast<int>(memory.strides().y.count() / size),
            memory.strides().z.count() / size};
}

template <class Word>
nearest_filter<Word> nearest_over(const plane& from) {
    return {from.input, voxels_of<Word>(from.voxels),
            static_cast<Word>(channel_bits(from.fill, from.voxels.format().type))};
}

std::optional<any_filter> tuned_filter(const plane& from) {
    const auto fill = static_cast<float>(from.fill);
    const bool cubic = from.filter == filter_mode::cubic;
    if (from.texture) {
        return cubic ? any_filter{cubic_texture_filter{from.input, {*from.texture}, fill}}
                     : linear_texture_filter{from.input, {*from.texture}, fill};
    }
    if (cubic || from.filter == filter_mode::linear) {
        const auto floats = voxels_of<float>(from.voxels);
        return cubic ? any_filter{cubic_filter{{from.input, floats, fill}}} : linear_filter{from.input, floats, fill};
    }
    if (from.filter != filter_mode::nearest) {
        return std::nullopt;
    }
    switch (size_of(from.voxels.format().type)) {
    case 1: return nearest_over<std::uint8_t>(from);
    case 2: return nearest_over<std::uint16_t>(from);
    case 4: return nearest_over<std::uint32_t>(from);
    default: return nearest_over<std::uint64_t>(from);
    }
}

} // namespace

bool suits_kernels(const any_view& voxels) {
    const strides3 strides = voxels.strides();
    return strides.x.count() == voxels.format().size_bytes() && strides.y.count() >= 0 &&
           strides.y.count() <= INT32_MAX && strides.z.count() >= 0 && is_aligned(voxels);
}

void sample_plane(const plane& from, const any_mapping& mapping, index3 origin, const any_view& to, const stream& in) {
    if (to.extent().empty()) {
        return;
    }
    if (const std::optional<any_filter> filter = tuned_filter(from)) {
#if TEXSPAN_WITH_CUDA
        if (in.device().is_cuda()) {
            resample_on_gpu(*filter, mapping, origin, to, in);
            return;
        }
#endif
        resample_on_cpu(*filter, mapping, origin, to);
        return;
    }
#if TEXSPAN_WITH_CUDA
    if (const auto* steps = std::get_if<lattice>(&mapping);
        steps != nullptr && in.device().is_cuda() && is_spline(from.filter) &&
        resample_spline_on_gpu(from.filter, from.input, voxels_of<float>(from.voxels), static_cast<float>(from.fill),
                               {steps->at(origin), {steps->step[0], steps->step[1], steps->step[2]}}, to.as<float>(),
                               in)) {
        return;
    }
#endif
    general_job job{.filter = from.filter,
                    .input = from.input,
                    .fill = from.fill,
                    .places = {.on_lattice = std::holds_alternative<lattice>(mapping), .in_fixed_point = true},
                    .voxels = numbers{from.voxels},
                    .samples = numbers{to},
                    .box = {origin, to.extent()}};
    if (job.places.on_lattice) {
        job.places.steps = std::get<lattice>(mapping);
    } else {
        job.places.map = std::get<chain>(mapping);
    }
    gather_in_general(job, in);
}

} // namespace texspan::volume::detail
