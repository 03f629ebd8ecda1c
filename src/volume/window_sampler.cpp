#include "volume/window_sampler.hpp"

#include "core/copy/copy_all.hpp"
#include "core/text.hpp"

#include <texspan/copy.hpp>

namespace texspan::volume::detail {
namespace {

template <class Window>
void copy_pieces(std::span<const window_piece> pieces, const conversion& change, Window& to, const stream& in) {
    std::vector<copy_request> requests;
    for (const window_piece& piece : pieces) {
        requests.push_back(
            {converted(piece.voxels, change), describe_destination(to.box({piece.in_window, piece.voxels.extent()}))});
    }
    copy_all_async(requests, in);
}

} // namespace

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

void window_sampler::expect(const box3& window, const any_mapping& mapping, const box3& output) {
    if (!device_.is_cuda()) {
        expected_ = places_read({input_, window, address_of(how_.address)}, how_, mapping, output);
    }
}

bool window_sampler::reads_in_place(const window_piece& piece, extent3 window) const {
    const any_view& voxels = piece.voxels;
    return voxels.extent() == window && voxels.format().type == values_.working && is_identity(values_.entering) &&
           suits_kernels(voxels) && reaches(device_, voxels);
}

void window_sampler::load_async(const box3& window, std::span<const window_piece> pieces, const stream& in) {
    loaded_.reset();
    const read_places read = std::exchange(expected_, {});
    if (uses_texture(how_)) {
        make_texture(window.extent);
    }
    any_view voxels;
    if (uses_texture(how_) && !has_passes(how_)) {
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
        voxels = convolve_all<float>(passes_for(input_, how_, static_cast<float>(values_.fill), read),
                                     voxels.as<const float>(),
                                     {.first = first_.shaped({}, window.extent).as<float>(),
                                      .second = second_.shaped({}, window.extent).as<float>(),
                                      .array = array_ ? &*array_ : nullptr},
                                     in);
    }
    loaded_ = plane{how_.filter,
                    {input_, window, address_of(how_.address)},
                    voxels,
                    texture_ ? std::optional{texture_->sampler()} : std::nullopt,
                    values_.fill};
}

void window_sampler::load(const box3& window, std::span<const window_piece> pieces, const stream& in) {
    load_async(window, pieces, in);
    if (!is_spline(how_.filter) || !loaded_) {
        return;
    }
    // Gathered on the device, the probes come down in one plain copy.
    const view<const float> probes = probes_of(loaded_->voxels.as<const float>(), how_.filter);
    const any_view gathered = staged_.shaped({}, probes.extent());
    copy_async(probes, gathered, in);
    if (count_not_finite(gathered, {}, in) == 0) {
        return;
    }
    loaded_.reset();
    std::int64_t count = 0;
    for (const window_piece& piece : pieces) {
        count += count_not_finite(piece.voxels, values_.entering, in);
    }
    if (count == 0) {
        fail("the values are too large for {}: its coefficients overflow float32. Use the linear filter.",
             spline_name(how_.filter));
    }
    fail("{} needs finite values, and {}{} NaN or infinite. Replace them, or use the linear filter.",
         spline_name(how_.filter), pieces.front().voxels.extent() == input_ ? "" : "at least ",
         count == 1 ? "1 voxel is" : fmt::format("{} voxels are", count));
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

void window_sampler::resample(const any_mapping& mapping, index3 origin, const any_view& to, const conversion& change,
                              const stream& in) {
    if (!loaded_) {
        fail("the resampler holds no volume, since its last load() failed");
    }
    if (overlap(loaded_->voxels, to)) {
        fail("the output overlaps the input, which is still being read. Resample into other memory.");
    }
    if (to.format().type == values_.working && is_identity(change) && is_aligned(to) && reaches(device_, to)) {
        sample_plane(*loaded_, mapping, origin, to, in);
        return;
    }
    check_can_stage(in, "Write to the device's memory, as float32 unless the filter is nearest; or use gather_async.");
    for (const box3& slab : slabs_of({{}, to.extent()}, most_staged_)) {
        const any_view staged = staged_.shaped({values_.working}, slab.extent);
        sample_plane(*loaded_, mapping, origin + slab.origin, staged, in);
        if (to.format().type == values_.working && is_identity(change)) {
            copy_async(staged, to.box(slab), in);
        } else {
            copy_async(converted(staged, change), to.box(slab), in);
        }
    }
}

} // namespace texspan::volume::detail
