// Bricks are drawn from front to back, and each ray takes the very samples that it would take in one texture.

#include <texspan/copy.hpp>

#include "core/copy/tiling.hpp"
#include "core/text.hpp"
#include "volume/render/drawing.hpp"
#include "volume/render/frame_reader.hpp"
#include "volume/render/survey.hpp"

#include <algorithm>

namespace texspan::volume {
namespace {

using namespace detail;

/// Smaller windows would be mostly halo.
constexpr std::int64_t least_window_side = 16;
/// A slice loads only the bricks that it crosses, so it gains from small ones whatever memory there is.
constexpr std::int64_t most_voxels_for_a_slice = 1 << 25;

struct drawing {
    device on;
    const source& from;
    bool has_colors;
    render_mode mode;
    std::int64_t pixels;
    bool in_place;

    /// The picture counts too, and so does the canvas that stands in for it.
    memory_needs with_picture(memory_needs needs) const {
        constexpr std::int64_t size = sizeof(pixel);
        (in_place ? needs.device.fixed : needs.shared) += pixels * size;
        needs.device.fixed += in_place ? 0 : pixels * size;
        needs.advice = fmt::format(" The picture takes {} of that, and in bricks {} more.", text(bytes{pixels * size}),
                                   text(bytes{pixels * std::int64_t{sizeof(ray_state)}})) +
                       advice_for({.whole_input = !from.reads_regions()});
        return needs;
    }

    memory_needs needs_of_bricks() const {
        const description& about = from.describe();
        const extent3 size = about.grid.extent;
        extent3 least;
        for (int a = 0; a < 3; ++a) {
            least[a] = std::min(size[a], least_window_side);
        }
        // A file that is read only in order stays whole on the host.
        return {.host = {.window = from.reads_regions() ? about.stored.size_bytes() : 0},
                .device = {.window = divide_up(textured_brick::bytes_for(least, has_colors), least.count()),
                           .fixed = pixels * std::int64_t{sizeof(ray_state)}},
                .shared = from.reads_regions() ? 0 : size.count() * about.stored.size_bytes(),
                .least_window = least.count()};
    }

    /// From front to back, for rays along `direction`.
    std::vector<planned_brick> bricks(index3 direction, std::optional<bytes> cap) const {
        const description& about = from.describe();
        const extent3 size = about.grid.extent;
        const work_options options{{on}, cap};
        const std::int64_t most_voxels = mode == render_mode::slice ? most_voxels_for_a_slice : INT64_MAX;
        const memory_needs whole = with_picture(needs_of_whole(size, about.stored, has_colors));
        const memory_needs cut = with_picture(needs_of_bricks());
        // Rays that wait between bricks can take more memory than cutting saves.
        const bool is_whole =
            fits_one_texture(on, size) && (least_cap(on, whole, options) <= least_cap(on, cut, options) ||
                                           (size.count() <= most_voxels && allowance_of({on}, whole, options)));
        const std::int64_t window = one_worker_each(is_whole ? whole : cut, options).allowed.window;
        return plan_bricks({size, size, [&](const box3& own) { return with_halo(own, render_halo, size); }, direction},
                           {.window_voxels = is_whole ? size.count() : std::min(window, most_voxels),
                            .window_axis = texture_axis(on),
                            .ample_window = INT64_MAX});
    }
};

/// Whether a box, or the voxels next to it, can show in the picture.
bool is_in_view(const box3& box, const affine& voxel_to_picture, extent3 picture, render_mode mode) {
    for (int side = 0; side < (mode == render_mode::slice ? 3 : 2); ++side) {
        const auto& row = voxel_to_picture.rows[side];
        double least = row[3];
        double greatest = row[3];
        for (int a = 0; a < 3; ++a) {
            const double from = row[a] * static_cast<double>(box.origin[a] - 1);
            const double to = row[a] * static_cast<double>(box.origin[a] + box.extent[a]);
            least += std::min(from, to);
            greatest += std::max(from, to);
        }
        if (greatest < 0 || least > static_cast<double>(picture[side] - 1)) {
            return false;
        }
    }
    return true;
}

} // namespace

render_report render(source& from, std::int64_t frame, std::optional<int> channel, const scene& wanted,
                     const view<pixel>& picture, const work_options& options) {
    const description about = shown_part(from.describe(), frame, channel);
    // A scene that cannot be drawn is refused before anything is read.
    const index3 direction =
        plan_picture(completed(wanted, {.labels = !wanted.colormap}), about, picture.extent()).step;

    const device on = devices_of(options).front();
    const drawing job{on,
                      from,
                      shows_rgb(about.stored),
                      wanted.mode,
                      picture.extent().count(),
                      draws_in_place("render", on, picture)};
    const std::vector<planned_brick> bricks = job.bricks(direction, options.memory);
    const auto report = [&](double done) { options.progress ? options.progress(done) : void(); };

    frame_reader read{from, frame, channel, !from.reads_regions() || bricks.size() == 1};
    const bool lacks_nothing = wanted.window && wanted.colormap && (wanted.level || wanted.mode != render_mode::iso);
    const auto survey_part = [&](const box3& part) {
        report(0.3 * static_cast<double>(part.origin.z) / static_cast<double>(about.grid.extent.depth));
        return read(part);
    };
    const scene complete = completed(wanted, lacks_nothing ? value_survey{} : survey(about, survey_part));
    const render_plan plan = plan_picture(complete, about, picture.extent());
    const affine voxel_to_picture = complete.camera.picture_to_voxel(about, picture.extent()).inverse();

    std::optional<buffer<pixel>> stand_in;
    const view<pixel> canvas = job.in_place ? picture : stand_in.emplace(on, picture.extent()).view();
    fill(canvas, complete.background);
    std::optional<buffer<ray_state>> carried;
    if (bricks.size() > 1) {
        fill(carried.emplace(on, picture.extent()), ray_state{});
    }
    const stream in = stream::default_of(on);
    double done = 0;
    for (const planned_brick& each : bricks) {
        if (is_in_view(each.output, voxel_to_picture, picture.extent(), plan.mode)) {
            textured_brick brick{on, each.window.extent, job.has_colors};
            brick.load(read(each.window), about);
            brick.cast(plan, each.window.origin, each.output, carried ? carried->view() : view<ray_state>{}, canvas,
                       in);
            in.synchronize();
        }
        report(0.3 + 0.7 * ++done / static_cast<double>(bricks.size()));
    }
    if (stand_in) {
        copy(canvas, picture);
    }
    return {complete, std::ssize(bricks)};
}

} // namespace texspan::volume
