// Bricks are drawn from front to back, and each ray takes the very samples that it would take in one texture.

#include <texspan/copy.hpp>

#include "core/copy/transfer.hpp"
#include "core/text.hpp"
#include "volume/bricks/usable_memory.hpp"
#include "volume/render/survey.hpp"
#include "volume/render/textured_brick.hpp"

#include <algorithm>

namespace texspan::volume {
namespace {

using detail::render_halo;
using texspan::detail::divide_up;
using texspan::detail::fail;
using texspan::detail::text;

/// Smaller bricks would be mostly halo.
constexpr std::int64_t least_brick_side = 16;
/// A slice loads only the bricks that it crosses, so it gains from small ones whatever memory there is.
constexpr std::int64_t most_voxels_for_a_slice = 1 << 25;

/// Every brick's texture has one extent, so that one serves them all: at the volume's sides the halo moves inward.
struct brick_grid {
    extent3 volume;
    extent3 brick = volume;

    extent3 counts() const {
        return {divide_up(volume.width, brick.width), divide_up(volume.height, brick.height),
                divide_up(volume.depth, brick.depth)};
    }

    extent3 texture() const {
        extent3 extent;
        for (int a = 0; a < 3; ++a) {
            extent[a] = std::min(volume[a], brick[a] + render_halo + render_halo);
        }
        return extent;
    }

    /// The voxels of the brick that rays along `step` meet as number `turn`.
    box3 own(std::int64_t turn, index3 step) const {
        box3 box;
        for (int a = 0; a < 3; ++a) {
            const std::int64_t count = counts()[a];
            box.origin[a] = (step[a] < 0 ? count - 1 - turn % count : turn % count) * brick[a];
            box.extent[a] = std::min(brick[a], volume[a] - box.origin[a]);
            turn /= count;
        }
        return box;
    }

    box3 with_halo(const box3& own) const {
        box3 box{{}, texture()};
        for (int a = 0; a < 3; ++a) {
            box.origin[a] = std::clamp<std::int64_t>(own.origin[a] - render_halo, 0, volume[a] - box.extent[a]);
        }
        return box;
    }
};

struct memory_budget {
    device on;
    format stored;
    bool has_colors;
    std::int64_t pixels;
    std::optional<bytes> cap;
    /// A file that is read only in order stays whole on the host.
    bool holds_whole;
    std::int64_t host_room = room_on(device::cpu());
    std::int64_t device_room = room_on(on);

    std::int64_t room_on(device where) const {
        return std::min(detail::usable_memory(where).count(), cap ? cap->count() : INT64_MAX);
    }

    std::int64_t device_need(const brick_grid& cut) const {
        const bytes per_pixel{sizeof(pixel) + (cut.brick == cut.volume ? 0 : sizeof(detail::ray_state))};
        return detail::textured_brick::bytes_for(cut.texture(), has_colors) + pixels * per_pixel.count();
    }

    std::int64_t host_need(const brick_grid& cut) const {
        return (holds_whole ? cut.volume : cut.texture()).count() * stored.size_bytes() +
               (on.is_cuda() ? 0 : device_need(cut));
    }

    bool fits(const brick_grid& cut) const { return host_need(cut) <= host_room && device_need(cut) <= device_room; }

    [[noreturn]] void refuse(const brick_grid& smallest) const {
        const auto need = [&](const brick_grid& cut) { return std::max(host_need(cut), device_need(cut)); };
        const std::int64_t least = std::min(need(smallest), need({smallest.volume}));
        fail("render: {} of memory is too little for this volume and picture: the least that would do is {}K.{}",
             text(bytes{std::min(host_room, device_room)}), divide_up(least, 1024),
             holds_whole ? " The file cannot be read by region, so it is held whole: to draw it in bricks, convert it "
                           "to uncompressed NIfTI, NRRD, MetaImage, MRC or .npy."
                         : "");
    }
};

brick_grid cut_into_bricks(extent3 volume, const memory_budget& budget, std::int64_t most_voxels) {
    brick_grid cut{volume};
    for (int a = 0; a < 3; ++a) {
        while (cut.texture()[a] > budget.on.limits().array3d[a]) {
            cut.brick[a] = divide_up(cut.brick[a], 2);
        }
    }
    while (!budget.fits(cut) || cut.brick.count() > most_voxels) {
        // Long rows are the cheapest to read.
        const auto length = [&](int a) {
            return cut.brick[a] <= least_brick_side ? 0 : cut.brick[a] * (a == 0 ? 1 : 4);
        };
        const int longest = std::ranges::max(std::array{2, 1, 0}, {}, length);
        if (length(longest) == 0) {
            budget.refuse(cut);
        }
        cut.brick[longest] = divide_up(cut.brick[longest], 2);
    }
    return cut;
}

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

/// Reads boxes of one frame, and keeps the last.
class frame_reader {
public:
    frame_reader(source& from, std::int64_t frame, std::optional<int> channel, bool holds_whole)
        : from_(from), frame_(frame), channel_(channel) {
        if (holds_whole) {
            whole_ = read({{}, from.describe().grid.extent});
            from.verify();
        }
    }

    any_view operator()(const box3& part) { return whole_ ? whole_->box(part) : read(part); }

private:
    any_view read(const box3& part) {
        const format stored = from_.describe().stored;
        if (const std::int64_t size = part.extent.count() * stored.size_bytes();
            !memory_ || memory_->extent().width < size) {
            memory_.reset();
            memory_.emplace(device::cpu(), extent3{size}, memory_kind::host);
        }
        const any_view voxels{memory_->data(), stored, part.extent, memory_space::host};
        from_.read(frame_, part.origin, voxels);
        return channel_ ? voxels.channel(*channel_) : voxels;
    }

    source& from_;
    std::int64_t frame_;
    std::optional<int> channel_;
    std::optional<buffer<std::uint8_t>> memory_;
    std::optional<any_view> whole_;
};

description shown_part(description about, std::int64_t frame, std::optional<int> channel) {
    if (frame < 0 || frame >= about.frames) {
        fail("render: there is no frame {}; the frames are 0 to {}", frame, about.frames - 1);
    }
    if (channel && (*channel < 0 || *channel >= about.stored.channels)) {
        fail("render: there is no channel {}; the channels are 0 to {}", *channel, about.stored.channels - 1);
    }
    about.stored.channels = channel ? 1 : about.stored.channels;
    return about;
}

} // namespace

render_report render(source& from, std::int64_t frame, std::optional<int> channel, const scene& wanted,
                     const view<pixel>& picture, const work_options& options) {
    const description about = shown_part(from.describe(), frame, channel);
    // A scene that cannot be drawn is refused before anything is read.
    detail::plan_picture(detail::completed(wanted, {.labels = !wanted.colormap}), about, picture.extent());

    const device on = options.devices.empty() ? device::best() : options.devices.front();
    const bool has_colors = detail::shows_rgb(about.stored);
    const memory_budget budget{
        on, from.describe().stored, has_colors, picture.extent().count(), options.memory, !from.reads_regions()};
    const brick_grid cut = cut_into_bricks(about.grid.extent, budget,
                                           wanted.mode == render_mode::slice ? most_voxels_for_a_slice : INT64_MAX);
    const std::int64_t bricks = cut.counts().count();
    const auto report = [&](double done) { options.progress ? options.progress(done) : void(); };

    frame_reader read{from, frame, channel, budget.holds_whole || bricks == 1};
    const bool lacks_nothing = wanted.window && wanted.colormap && (wanted.level || wanted.mode != render_mode::iso);
    const auto survey_part = [&](const box3& part) {
        report(0.3 * static_cast<double>(part.origin.z) / static_cast<double>(about.grid.extent.depth));
        return read(part);
    };
    const scene complete =
        detail::completed(wanted, lacks_nothing ? detail::value_survey{} : detail::survey(about, survey_part));
    const detail::render_plan plan = detail::plan_picture(complete, about, picture.extent());
    const affine voxel_to_picture = complete.camera.picture_to_voxel(about, picture.extent()).inverse();

    buffer<pixel> canvas{on, picture.extent()};
    fill(canvas, complete.background);
    std::optional<buffer<detail::ray_state>> carried;
    if (bricks > 1) {
        fill(carried.emplace(on, picture.extent()), detail::ray_state{});
    }
    detail::textured_brick brick{on, cut.texture(), has_colors};
    const stream in = stream::default_of(on);
    for (std::int64_t turn = 0; turn < bricks; ++turn) {
        const box3 own = cut.own(turn, plan.step);
        if (is_in_view(own, voxel_to_picture, picture.extent(), plan.mode)) {
            const box3 held = cut.with_halo(own);
            brick.load(read(held), about);
            brick.cast(plan, held.origin, own, carried ? carried->view() : view<detail::ray_state>{}, canvas.view(),
                       in);
        }
        report(0.3 + 0.7 * static_cast<double>(turn + 1) / static_cast<double>(bricks));
    }
    copy(canvas, picture);
    return {complete, bricks};
}

} // namespace texspan::volume
