#include "io/dicom/order.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace texspan::io {
namespace {

/// The slices at each place along the normal.
using place_list = std::vector<std::vector<const dicom_slice*>>;

/// The time of day counts only where it is asked for.
auto turn_of(const dicom_slice& s, bool by_clock) {
    return std::make_tuple(s.contrast, std::cref(s.dimension_indices), s.temporal_position,
                           by_clock ? std::string_view{s.clock} : std::string_view{}, s.trigger_time, s.reference_time,
                           s.acquisition, s.instance);
}

place_list in_turn(place_list places, bool by_clock) {
    for (auto& place : places) {
        std::ranges::sort(place, {},
                          [&](const dicom_slice* s) { return std::tuple{turn_of(*s, by_clock), s->file, s->frame}; });
    }
    return places;
}

place_list group_by_place(const std::vector<dicom_slice>& slices) {
    const dicom_slice& first = slices[0];
    const vector3 normal = column(first.place, 2);
    std::vector<std::pair<double, const dicom_slice*>> heights;
    for (const dicom_slice& each : slices) {
        affine moved = each.place;
        set_column(moved, 3, first.origin());
        if (!places_alike({{first.file->size.width, first.file->size.height, 0}, first.place}, moved, 0.25)) {
            fail("the slices {} and {} differ in orientation or pixel spacing", first.name(), each.name());
        }
        const vector3 at = each.origin();
        heights.emplace_back(at[0] * normal[0] + at[1] * normal[1] + at[2] * normal[2], &each);
    }
    std::ranges::sort(heights);
    const vector3 spacing = volume::grid{{}, first.place}.spacing();
    const double pixel = std::min(spacing[0], spacing[1]);
    place_list places;
    double level = 0;
    for (const auto& [height, each] : heights) {
        if (places.empty() || height > level + 0.01 * std::min(pixel, 1.0)) {
            places.emplace_back();
            level = height;
        }
        places.back().push_back(each);
        const dicom_slice& other = *places.back()[0];
        if (const double apart = distance(each->origin(), other.origin()); apart > std::max(0.1, 0.5 * pixel)) {
            fail("it holds stacks side by side: {} and {} lie in one plane, {:g} mm apart. Put each stack in a folder "
                 "of its own",
                 other.name(), each->name(), apart);
        }
    }
    for (const auto& place : places) {
        if (place.size() != places[0].size()) {
            fail("a slice is missing or repeated: the place of {} has {} slices, and that of {} has {}",
                 place[0]->name(), place.size(), places[0][0]->name(), places[0].size());
        }
    }
    return places;
}

/// Whether each frame was complete before the next one of its contrast began.
bool frames_follow_the_clock(const place_list& places) {
    std::string_view ended;
    for (std::size_t frame = 0; frame < places[0].size(); ++frame) {
        const auto [first, last] = std::ranges::minmax_element(
            places, {}, [&](const auto& place) { return std::string_view{place[frame]->clock}; });
        if (frame > 0 && places[0][frame]->contrast == places[0][frame - 1]->contrast &&
            (*first)[frame]->clock < ended) {
            return false;
        }
        ended = (*last)[frame]->clock;
    }
    return true;
}

/// A gated scan takes every phase of one slice before the next slice, and starts anywhere in the cycle. So the time of
/// day orders only frames that it keeps apart.
place_list order_in_time(const place_list& places, const remark_handler& remark) {
    place_list timed = in_turn(places, true);
    if (frames_follow_the_clock(timed)) {
        return timed;
    }
    place_list numbered = in_turn(places, false);
    if (numbered != timed && numbered[0].front()->trigger_time == numbered[0].back()->trigger_time) {
        remark(
            "its frames are in the order of their numbers, which their acquisition times neither follow nor replace");
    }
    return numbered;
}

void remark_on_frames(const place_list& places, const remark_handler& remark) {
    const std::vector<const dicom_slice*>& first = places[0];
    std::vector<std::string> contrasts{text(first[0]->contrast)};
    const dicom_slice* tied = nullptr;
    for (std::size_t frame = 1; frame < first.size(); ++frame) {
        const dicom_slice& each = *first[frame];
        const dicom_slice& before = *first[frame - 1];
        if (each.contrast != before.contrast) {
            contrasts.push_back(fmt::format("{} from frame {}", text(each.contrast), frame));
        }
        tied = each.file != before.file && turn_of(each, true) == turn_of(before, true) ? &each : tied;
    }
    if (contrasts.size() > 1) {
        std::string list = contrasts[0];
        for (std::size_t i = 1; i < std::min<std::size_t>(contrasts.size(), 12); ++i) {
            list += ", " + contrasts[i];
        }
        remark(fmt::format("its frames are {} echoes or components, not only times: {}{}", contrasts.size(), list,
                           contrasts.size() > 12 ? ", ..." : ""));
    }
    if (tied != nullptr) {
        remark(
            fmt::format("nothing orders the slices at the place of {}, so they are frames in the order of their names",
                        tied->name()));
    }
    for (const auto& place : places) {
        const auto [own, expected] =
            std::ranges::mismatch(place, first, [](const dicom_slice* a, const dicom_slice* b) {
                return a->contrast == b->contrast && a->temporal_position == b->temporal_position;
            });
        if (first.size() > 1 && own != place.end()) {
            remark(
                fmt::format("{} and {} share a frame, and differ in echo or temporal position: slices may be missing",
                            (*expected)->name(), (*own)->name()));
            return;
        }
    }
}

} // namespace

void drop_duplicates(std::vector<dicom_slice>& slices, const remark_handler& remark) {
    const auto header = [](const dicom_slice& s) {
        return std::tuple{s.origin(), turn_of(s, true), s.frame, s.slope, s.intercept};
    };
    std::ranges::sort(slices, {}, [&](const dicom_slice& s) { return std::pair{header(s), s.file}; });
    std::set<std::string> copies;
    // An anonymizer may give each copy an identifier of its own, or one to all files.
    const auto repeats = std::ranges::unique(slices, [&](const dicom_slice& a, const dicom_slice& b) {
        const bool same =
            header(a) == header(b) &&
            (a.instance != 0 || a.file->word(dicom_tag::instance_id) == b.file->word(dicom_tag::instance_id)) &&
            read_dicom_frame(*a.file, a.frame) == read_dicom_frame(*b.file, b.frame);
        if (same) {
            copies.insert(std::max(a.file, b.file)->name.filename().string());
        }
        return same;
    });
    slices.erase(repeats.begin(), repeats.end());
    std::ranges::sort(slices, {}, [](const dicom_slice& s) { return std::pair{s.file, s.frame}; });
    if (!copies.empty()) {
        remark(fmt::format("duplicates are left out: {} of them, such as {}", copies.size(), *copies.begin()));
    }
}

std::int64_t sort_by_place(std::vector<dicom_slice>& slices, const remark_handler& remark) {
    const place_list places = order_in_time(group_by_place(slices), remark);
    remark_on_frames(places, remark);
    std::vector<dicom_slice> ordered;
    for (std::size_t frame = 0; frame < places[0].size(); ++frame) {
        for (const auto& place : places) {
            ordered.push_back(*place[frame]);
        }
    }
    slices = std::move(ordered);
    return std::ssize(places);
}

void sort_by_number(std::vector<dicom_slice>& slices) {
    std::ranges::sort(slices, {}, [](const dicom_slice& s) { return std::tuple{s.instance, s.file, s.frame}; });
    for (std::size_t i = 1; i < slices.size(); ++i) {
        if (slices[i].file != slices[i - 1].file && slices[i].instance != slices[i - 1].instance + 1) {
            fail("the slices state no positions, and one is missing or repeated between the instance numbers of {} and "
                 "{}",
                 slices[i - 1].name(), slices[i].name());
        }
    }
}

} // namespace texspan::io
