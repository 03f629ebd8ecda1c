#include "volume/window_sampler.hpp"

#include "core/backend.hpp"
#include "core/copy/copy_all.hpp"
#include "core/copy/validation.hpp"
#include "core/text.hpp"
#include "core/texture/convolution.hpp"

#include <texspan/copy.hpp>

#include <algorithm>

namespace texspan::volume::detail {
namespace {

bool has_passes(const interpolation& how) {
    return how.filter == filter_mode::cubic || how.smoothing != vector3{};
}

template <class From, class To>
void convert(const From& from, const conversion& change, scalar working, To&& to, const stream& in) {
    if (from.format().type == working && is_identity(change)) {
        copy_async(from, to, in);
    } else {
        copy_async(converted(from, change), to, in);
    }
}

template <class Window>
void copy_pieces(std::span<const window_piece> pieces, const conversion& change, Window& to, const stream& in) {
    std::vector<copy_request> requests;
    for (const window_piece& piece : pieces) {
        requests.push_back(
            {converted(piece.voxels, change), describe_destination(to.box({piece.in_window, piece.voxels.extent()}))});
    }
    copy_all_async(requests, in);
}

template <class T>
memory_voxels<T> voxels_of(const any_view& memory) {
    const auto size = static_cast<std::int64_t>(sizeof(T));
    return {static_cast<const T*>(memory.data()), static_cast<int>(memory.strides().y.count() / size),
            memory.strides().z.count() / size};
}

template <class Word>
nearest_filter<Word> nearest_over(const window& input, const any_view& voxels, double fill) {
    Word bits = 0;
    copy(converted(view<const double>{&fill, {}, memory_space::host}),
         any_view{&bits, voxels.format(), {}, memory_space::host});
    return {input, voxels_of<Word>(voxels), bits};
}

bool is_aligned(const any_view& memory) {
    const strides3 strides = memory.strides();
    return ((reinterpret_cast<std::intptr_t>(memory.data()) | strides.x.count() | strides.y.count() |
             strides.z.count()) &
            (memory.format().size_bytes() - 1)) == 0;
}

} // namespace

footprint footprint_of(extent3 input, const interpolation& how) {
    check_axes("the input", input);
    if (input.empty()) {
        fail("the input is empty: it is {} voxels", text(input));
    }
    const bool cubic = how.filter == filter_mode::cubic;
    if (cubic && how.address == address_mode::border && !std::isfinite(static_cast<float>(how.fill))) {
        fail("the cubic filter would spread the border's value, {}, into the volume. Use the address mode inside.",
             how.fill);
    }
    footprint reads{input, how.address};
    for (int a = 0; a < 3; ++a) {
        // Taps that are folded at an edge take its four outer coefficients.
        reads.halo[a] = (cubic ? 3 + spline_radius : 0) + gaussian_radius(how.smoothing[a]);
    }
    return reads;
}

bool uses_texture(const interpolation& how) {
    return how.precision == precision_mode::hardware && how.filter != filter_mode::nearest;
}

memory_rate sampler_memory(const interpolation& how, scalar working) {
    const std::int64_t size = size_of(working);
    return {.window = size * (has_passes(how) ? (uses_texture(how) ? 3 : 2) : 1), .slab = size};
}

bool reaches(device on, const any_view& memory) {
    if (memory.extent().empty()) {
        return true;
    }
    const side found = resolve("resample", "view", operand_of(memory), memory.extent());
    return found.on_gpu() ? found.owner->as_device() == on : !on.is_cuda();
}

bool overlap(const any_view& a, const any_view& b) {
    const auto span_of = [](const any_view& memory) {
        std::intptr_t begin = reinterpret_cast<std::intptr_t>(memory.data());
        std::intptr_t end = begin + memory.format().size_bytes();
        for (int along = 0; along < 3; ++along) {
            const std::int64_t reach = (memory.extent()[along] - 1) * memory.strides()[along].count();
            (reach < 0 ? begin : end) += reach;
        }
        return std::pair{begin, end};
    };
    return !a.extent().empty() && !b.extent().empty() && span_of(a).first < span_of(b).second &&
           span_of(b).first < span_of(a).second;
}

placed_mapping::placed_mapping(const any_mapping& mapping, const stream& in) : mapping_(mapping) {
    chain* steps = std::get_if<chain>(&mapping_);
    for (int k = 0; steps != nullptr && k < steps->field_count; ++k) {
        view<const vec<float, 3>>& offsets = steps->fields[k].offsets;
        if (!reaches(in.device(), offsets)) {
            copy_async(offsets, fields_.emplace_back(in.device(), offsets.extent()), in);
            offsets = fields_.back().view();
        }
    }
}

window_sampler::window_sampler(device on, extent3 input, const interpolation& how, const value_path& values,
                               std::int64_t most_staged)
    : device_(on), input_(input), how_(how), values_(values), most_staged_(most_staged), first_(on), second_(on),
      staged_(on) {}

void window_sampler::reserve(std::int64_t window_voxels) {
    if (has_passes(how_) || !uses_texture(how_)) {
        first_.shaped({values_.working}, {window_voxels});
    }
    if (has_passes(how_)) {
        second_.shaped({values_.working}, {window_voxels});
    }
}

bool window_sampler::reads_in_place(const window_piece& piece, extent3 window) const {
    const any_view& voxels = piece.voxels;
    const strides3 strides = voxels.strides();
    return voxels.extent() == window && voxels.format().type == values_.working && is_identity(values_.entering) &&
           strides.x.count() == voxels.format().size_bytes() && strides.y.count() >= 0 &&
           strides.y.count() <= INT32_MAX && strides.z.count() >= 0 && is_aligned(voxels) && reaches(device_, voxels);
}

void window_sampler::load(const box3& window, std::span<const window_piece> pieces, const stream& in) {
    filter_.reset();
    any_view voxels;
    if (uses_texture(how_) && !has_passes(how_)) {
        make_texture(window.extent);
        copy_pieces(pieces, values_.entering, *array_, in);
    } else if (reads_in_place(pieces.front(), window.extent)) {
        voxels = pieces.front().voxels;
    } else {
        voxels = first_.shaped({values_.working}, window.extent);
        if (has_passes(how_) && pieces.front().voxels.extent() != window.extent) {
            fill_async(voxels.as<float>(), 0.0F, in); // the passes also run over what no piece covers
        }
        copy_pieces(pieces, values_.entering, voxels, in);
    }
    if (has_passes(how_)) {
        if (uses_texture(how_)) {
            make_texture(window.extent);
        }
        const view<const float> result = filtered(voxels.as<const float>(), in);
        voxels = result;
        if (how_.filter == filter_mode::cubic) {
            check_finite(result, pieces, in);
        }
    }
    voxels_ = voxels;
    filter_ = filter_over(window, voxels);
}

view<const float> window_sampler::filtered(view<const float> values, const stream& in) {
    const auto border = static_cast<float>(values_.fill);
    // Where the window's edge is not the volume's own, the halo hides what the passes assume beyond it.
    const extension beyond = extension_of(continuation(how_.address));
    std::vector<convolution> passes;
    // On an axis of one voxel, only a border differs from that voxel.
    const auto matters = [&](int a) { return input_[a] > 1 || beyond == extension::border; };
    for (int a = 0; a < 3; ++a) {
        if (matters(a) && gaussian_radius(how_.smoothing[a]) > 0) {
            passes.push_back(gaussian_pass(a, how_.smoothing[a], beyond, border));
        }
    }
    for (const int a : {1, 0, 2}) {
        if (matters(a) && how_.filter == filter_mode::cubic) {
            passes.push_back(
                spline_pass(a, how_.address == address_mode::inside ? extension::center_mirror : beyond, border));
        }
    }
    return convolve_all(passes, values, first_.shaped({}, values.extent()).as<float>(),
                        second_.shaped({}, values.extent()).as<float>(), in, array_ ? &*array_ : nullptr);
}

void window_sampler::make_texture(extent3 window) {
    if (array_ && array_->extent() == window) {
        return;
    }
    texture_.reset();
    array_.emplace(device_, window);
    const bool bordered = how_.address == address_mode::border && how_.filter == filter_mode::linear;
    texture_.emplace(*array_, texture3d<float>::options{.filter = filter::linear,
                                                        .address = bordered ? address::border : address::clamp,
                                                        .border = static_cast<float>(values_.fill)});
}

void window_sampler::check_finite(view<const float> coefficients, std::span<const window_piece> pieces,
                                  const stream& in) {
    const auto count_in = [&in](const any_view& voxels, const conversion& change) {
        std::int64_t count = 0;
        std::vector<float> values;
        for (const box3& slab : slabs_of({{}, voxels.extent()}, 1 << 20)) {
            values.resize(static_cast<std::size_t>(slab.extent.count()));
            convert(voxels.box(slab), change, scalar::float32, view<float>{values, slab.extent}, in);
            count += std::ranges::count_if(values, [](float value) { return !std::isfinite(value); });
        }
        return count;
    };
    extent3 probes;
    index3 start;
    strides3 apart;
    for (int a = 0; a < 3; ++a) {
        probes[a] = divide_up(coefficients.extent()[a], probe_spacing);
        start[a] = first_probe(coefficients.extent()[a]);
        apart[a] = bytes{coefficients.strides()[a].count() * probe_spacing};
    }
    // Gathered on the device, the probes come down in one plain copy.
    const any_view gathered = staged_.shaped({}, probes);
    copy_async(view<const float>{&coefficients[start], probes, apart, coefficients.space()}, gathered, in);
    if (count_in(gathered, {}) == 0) {
        return;
    }
    std::int64_t count = 0;
    for (const window_piece& piece : pieces) {
        count += count_in(piece.voxels, values_.entering);
    }
    if (count == 0) {
        fail(
            "the values are too large for the cubic filter: its coefficients overflow float32. Use the linear filter.");
    }
    fail("the cubic filter needs finite values, and {}{} NaN or infinite. Replace them, or use the linear filter.",
         pieces.front().voxels.extent() == input_ ? "" : "at least ",
         count == 1 ? "1 voxel is" : fmt::format("{} voxels are", count));
}

any_filter window_sampler::filter_over(const box3& window, const any_view& voxels) const {
    detail::window input{};
    input.mode = how_.address;
    for (int a = 0; a < 3; ++a) {
        input.size[a] = static_cast<int>(input_[a]);
        input.origin[a] = static_cast<int>(window.origin[a]);
        input.extent[a] = static_cast<int>(std::min(window.extent[a], input_[a] - window.origin[a]));
    }
    const auto fill = static_cast<float>(values_.fill);
    const bool cubic = how_.filter == filter_mode::cubic;
    if (uses_texture(how_)) {
        const texture_voxels texels{texture_->sampler()};
        return cubic ? any_filter{cubic_texture_filter{input, texels, fill}}
                     : linear_texture_filter{input, texels, fill};
    }
    if (how_.filter != filter_mode::nearest) {
        const auto floats = voxels_of<float>(voxels);
        return cubic ? any_filter{cubic_filter{input, floats, fill}} : linear_filter{input, floats, fill};
    }
    switch (size_of(values_.working)) {
    case 1: return nearest_over<std::uint8_t>(input, voxels, values_.fill);
    case 2: return nearest_over<std::uint16_t>(input, voxels, values_.fill);
    case 4: return nearest_over<std::uint32_t>(input, voxels, values_.fill);
    default: return nearest_over<std::uint64_t>(input, voxels, values_.fill);
    }
}

void window_sampler::resample(const any_mapping& mapping, index3 origin, const any_view& to, const conversion& change,
                              const stream& in) {
    if (!filter_) {
        fail("the resampler holds no volume, since its last load() failed");
    }
    if (overlap(voxels_, to)) {
        fail("the output overlaps the input, which is still being read. Resample into other memory.");
    }
    if (to.format().type == values_.working && is_identity(change) && is_aligned(to) && reaches(device_, to)) {
        run(mapping, origin, to, in);
        return;
    }
    for (const box3& slab : slabs_of({{}, to.extent()}, most_staged_)) {
        const any_view staged = staged_.shaped({values_.working}, slab.extent);
        run(mapping, origin + slab.origin, staged, in);
        convert(staged, change, to.format().type, to.box(slab), in);
    }
}

void window_sampler::run(const any_mapping& mapping, index3 origin, const any_view& to,
                         [[maybe_unused]] const stream& in) const {
    if (to.extent().empty()) {
        return;
    }
#if TEXSPAN_WITH_CUDA
    if (device_.is_cuda()) {
        resample_on_gpu(*filter_, mapping, origin, to, in);
        return;
    }
#endif
    resample_on_cpu(*filter_, mapping, origin, to);
}

} // namespace texspan::volume::detail
