// After each step a chain leaves its points in the input's world, as if that step were the last. The next step takes
// them back into its own coordinates by the same volume, so between two steps of one program the input drops out.

#include <texspan/io/transforms.hpp>

#include "io/transforms/fields.hpp"
#include "io/transforms/spaces.hpp"

namespace texspan::io {
namespace {

using volume::detail::steps_of;

/// The spacing that ITK reads from a file, if that is not the file's own in any unit.
std::optional<vector3> other_spacing(const description& about) {
    if (!about.header || !about.header->itk_grid || about.placement == placement::none) {
        return {};
    }
    const vector3 spacing = volume::grid{{}, *about.header->itk_grid}.spacing();
    const bool own =
        places_alike({{}, scaling(about.header->grid.spacing())}, scaling(about.header->itk_unit) * scaling(spacing));
    return own ? std::nullopt : std::optional{spacing};
}

bool is_same_grid(const std::optional<volume::grid>& stated, const volume::grid& grid) {
    return stated && stated->extent == grid.extent && places_alike(grid, stated->to_world, 0.1);
}

void invert(step& read) {
    if (!read.fields.empty()) {
        fail("it holds a displacement field, which has no inverse: give --transform the file that the registration "
             "wrote for the other direction, such as InverseComposite.h5");
    }
    for (volume::transform& map : read.maps) {
        map = steps_of(map).first.inverse();
    }
    std::swap(read.moving, read.fixed);
}

/// Whether `map` takes a corner of `grid` more than two voxels past the edge of its first field.
bool leaves_field(const volume::grid& grid, const volume::transform& map) {
    const volume::displacement_field& field = steps_of(map).warps.front().field;
    const affine to_field = field.to_world.inverse() * steps_of(map).first * grid.to_world;
    const extent3 size = field.offsets.extent();
    for (int corner = 0; corner < 8; ++corner) {
        vector3 index{};
        for (int a = 0; a < 3; ++a) {
            index[a] = static_cast<double>(((corner >> a) & 1) * (grid.extent[a] - 1));
        }
        index = to_field(index);
        if (std::ranges::any_of(std::array{0, 1, 2},
                                [&](int a) { return index[a] < -2 || index[a] > static_cast<double>(size[a] + 1); })) {
            return true;
        }
    }
    return false;
}

} // namespace

struct registration::state {
    description input;
    volume::grid reference;
    /// The volume in whose world the chain has left its points.
    description reached;
    read_options options;
    /// One, or one for each frame.
    std::vector<volume::transform> chains{volume::transform{}};
    std::vector<std::shared_ptr<const void>> fields{};
    /// The coordinates of the last step, unless a volume has been named since.
    std::optional<coordinates> left{};
    bool spoke_of_spacing = false;

    void then(const affine& map) {
        for (volume::transform& chain : chains) {
            chain.then(map);
        }
    }

    void reach(description between) {
        if (left) {
            then(to_coordinates(*left, between).inverse() * to_coordinates(*left, input));
        }
        reached = std::move(between);
        left.reset();
    }

    void check_can_enter(coordinates next) const {
        if (left && (*left == coordinates::fsl) != (next == coordinates::fsl)) {
            fail("FSL's coordinates count a volume's voxels, and the volume between this step and the one before is "
                 "not known: put --via VOLUME between them, naming {}",
                 next == coordinates::fsl ? "this step's -ref" : "the FSL step's -in");
        }
    }

    void warn_of_itk_spacing(const path& file) {
        for (const auto& [which, about] : {std::pair{"input", &input}, std::pair{"reference", &reached}}) {
            if (const auto spacing = other_spacing(*about); spacing && !std::exchange(spoke_of_spacing, true)) {
                warn(options.warn, file,
                     fmt::format(
                         "it acts in ITK's space, where the {}'s spacing is {:g} x {:g} x {:g} and not the file's own; "
                         "--input-spacing gives the input another",
                         which, (*spacing)[0], (*spacing)[1], (*spacing)[2]));
            }
        }
    }

    void add(const path& file, const step& next) {
        check_can_enter(next.coordinates);
        const std::size_t count = next.maps.size();
        if (next.gathered && count == 1 && input.frames > 1) {
            fail("it has 1 transform, and the input has {} frames", input.frames);
        }
        if (count > 1 && chains.size() > 1 && count != chains.size()) {
            fail("it has transforms for {} frames, and an earlier step has them for {}", count, chains.size());
        }
        if (next.coordinates == coordinates::itk) {
            warn_of_itk_spacing(file);
        }
        const affine enter = to_coordinates(next.coordinates, reached);
        const affine leave = to_coordinates(next.coordinates, input).inverse();
        std::vector<volume::transform> longer;
        for (std::size_t i = 0; i < std::max(count, chains.size()); ++i) {
            longer.push_back(chains[i % chains.size()]);
            longer.back().then(enter).then(next.maps[i % count]).then(leave);
        }
        chains = std::move(longer);
        // ITK too moves nothing outside a field. The other programs' fields hold the affine part as well.
        if (next.coordinates != coordinates::itk && fields.empty() && !next.fields.empty() &&
            leaves_field(reference, chains.front())) {
            warn(options.warn, file,
                 "the output's grid reaches outside this field, where points are not moved: --like gives another grid");
        }
        fields.insert(fields.end(), next.fields.begin(), next.fields.end());
        reached = input;
        left = next.coordinates;
    }

    void add_fnirt(reader& field, bool absolute) {
        const step read = read_fnirt(field, absolute, options.warn);
        // A field lies on the grid of its reference.
        if (left != coordinates::fsl && field.about.placement == placement::world) {
            reach(field.about);
        }
        add(field.file, read);
    }
};

registration::registration(description input, description reference, read_options options) {
    const volume::grid grid = reference.grid;
    state_ = std::make_shared<state>(state{std::move(input), grid, std::move(reference), std::move(options)});
}

registration::state& registration::own_state() {
    state_ = std::make_shared<state>(*state_);
    return *state_;
}

void registration::add(const affine& map) {
    state& chain = own_state();
    if (chain.left == coordinates::fsl) {
        fail("a rotation or another map in RAS cannot follow an FSL step, whose coordinates count the voxels of its "
             "-in: put --via VOLUME between them, naming that");
    }
    chain.then(map);
    if (chain.left) {
        chain.left = coordinates::world;
    }
}

void registration::add_via(description between) {
    own_state().reach(std::move(between));
}

void registration::add_transform(const path& file, bool inverse) {
    naming(file, [&] {
        step read = read_transform_step(file);
        if (inverse) {
            invert(read);
        }
        if (is_same_grid(read.fixed, state_->input.grid) && !is_same_grid(read.moving, state_->input.grid)) {
            warn(state_->options.warn, file,
                 fmt::format("the input has the grid of its {} volume, so it may take --{}transform",
                             inverse ? "src" : "dst", inverse ? "" : "inverse-"));
        }
        own_state().add(file, read);
    });
}

void registration::add_flirt(const path& file) {
    naming(file, [&] {
        const step read = read_flirt_step(file);
        state& chain = own_state();
        // MCFLIRT's reference has the input's grid.
        if ((read.gathered || read.maps.size() > 1) && chain.left) {
            chain.reach(chain.input);
        }
        chain.add(file, read);
    });
}

void registration::add_warp(const path& file) {
    if (has_extension(file, ".h5 .hdf5")) {
        add_transform(file);
        return;
    }
    naming(file, [&] {
        std::unique_ptr<reader> field = open_reader(file, state_->options);
        if (field->about.intent_code == fnirt_intent) {
            own_state().add_fnirt(*field, false);
        } else {
            own_state().add(file, read_field(std::move(field)));
        }
    });
}

void registration::add_fnirt(const path& file, bool absolute) {
    const std::unique_ptr<reader> field = open_reader(file, state_->options);
    naming(file, [&] { own_state().add_fnirt(*field, absolute); });
}

const volume::transform& registration::in_world() const {
    if (state_->chains.size() > 1) {
        fail("the registration has a transform for each of {} frames: take them from each_frame()",
             state_->chains.size());
    }
    return state_->chains.front();
}

std::vector<registration> registration::each_frame() const {
    registration pattern = *this;
    state& shared = pattern.own_state();
    shared.chains.clear();
    if (!shared.fields.empty()) {
        shared.fields = {state_}; // one pointer, however many fields there are
    }
    std::vector<registration> frames;
    for (const volume::transform& chain : state_->chains) {
        frames.emplace_back(pattern).own_state().chains = {chain};
    }
    return frames;
}

} // namespace texspan::io
