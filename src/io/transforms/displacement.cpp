#include <texspan/io/transforms.hpp>

#include "io/transforms/fields.hpp"
#include "io/transforms/spaces.hpp"
#include "io/values.hpp"

#include <nifti1.h>

#include <algorithm>

namespace texspan::io {
namespace {

/// What a field's vectors are.
struct meaning {
    affine to_ras;
    /// Each is the point that its voxel maps to, and not the way there.
    bool positions = false;
    bool from_itk = false;
};

meaning meaning_of(const description& about) {
    const std::string name = lower(field_of(about, "intent name").value_or(""));
    if (name == "mapping" || name == "inverse mapping") {
        return {scaling(about.unit), true};
    }
    if (name == "nreg_trans") {
        const double kind = about.intent_parameters[0];
        if (kind != 0 && kind != 1) {
            fail("NiftyReg's control points and velocities (intent_p1 {}) are not supported: make a field of it with "
                 "reg_transform -def",
                 kind);
        }
        return {scaling(about.unit), kind == 0};
    }
    affine from_itk = about.header && about.header->itk_grid ? to_itk(about).inverse() : scaling(about.unit);
    set_column(from_itk, 3, {});
    return {from_itk * about.vectors_to_ras.value_or(flip_lps()), false, true};
}

description as_vectors(description about) {
    about.stored = {scalar::float32, 3};
    about.slope = 1;
    about.intercept = 0;
    about.unit = 1;
    about.intent_code = NIFTI_INTENT_DISPVECT;
    about.intent_parameters = {};
    about.vectors_to_ras = affine{};
    about.header = nullptr;
    return about;
}

class displacement_reader final : public reader {
public:
    displacement_reader(std::unique_ptr<reader> field, const meaning& vectors)
        : reader(field->file, as_vectors(field->about)), field_(std::move(field)), vectors_(vectors) {}

    bool reads_regions() const override { return field_->reads_regions(); }

private:
    void check_contents() override { field_->verify(); }

    void read_box(std::int64_t frame, index3 origin, const any_view& to) override {
        const description& held = field_->about;
        const extent3 size = to.extent();
        const int channels = held.stored.channels;
        std::vector<std::byte> buffer;
        any_view stored = to;
        if (held.stored != about.stored) {
            buffer.resize(static_cast<std::size_t>(size.count() * held.stored.size_bytes()));
            stored = {buffer.data(), held.stored, size};
        }
        field_->read(frame, origin, stored);

        std::vector<double> row(static_cast<std::size_t>(size.width * channels));
        for (std::int64_t z = 0; z < size.depth; ++z) {
            for (std::int64_t y = 0; y < size.height; ++y) {
                load_values(held.stored.type, row_of(stored, y, z), std::ssize(row), row.data(), held.slope,
                            held.intercept);
                auto* const out = reinterpret_cast<float*>(row_of(to, y, z));
                for (std::int64_t x = 0; x < size.width; ++x) {
                    vector3 step{};
                    std::copy_n(row.begin() + x * channels, channels, step.begin());
                    step = vectors_.to_ras(step);
                    const vector3 start =
                        vectors_.positions ? held.grid.to_world(as_point(origin + index3{x, y, z})) : vector3{};
                    for (int a = 0; a < 3; ++a) {
                        out[3 * x + a] = static_cast<float>(step[a] - (a < channels ? start[a] : 0));
                    }
                }
            }
        }
    }

    std::unique_ptr<reader> field_;
    meaning vectors_;
};

/// Throws unless the file is a field whose header tells what its vectors are.
meaning checked_meaning(const reader& field) {
    const description& about = field.about;
    refuse_fsl_coefficients(about);
    if (about.intent_code == fnirt_intent) {
        fail("a FNIRT field counts in the voxels of its input, which is not known here: use io::registration");
    }
    if (about.frames == 3 && about.stored.channels == 1) {
        fail("it has three frames, as FSL's fields do, and does not say what they are: give it to --fnirt if they "
             "are displacements, or to --fnirt-absolute if they are positions");
    }
    const int needed = about.grid.extent.depth == 1 && about.stored.channels == 2 ? 2 : 3;
    if (about.stored.channels != needed || about.frames != 1) {
        fail("not a displacement field, which is one frame of 3 channels: it has {} frames of {}", about.frames,
             about.stored.channels);
    }
    const meaning vectors = meaning_of(about);
    const bool nifti = has_extension(field.file, ".nii .hdr .img .gz");
    if (nifti && vectors.from_itk && about.intent_code != NIFTI_INTENT_VECTOR &&
        about.intent_code != NIFTI_INTENT_DISPVECT) {
        fail("its intent is {}, so the sense of its vectors is not known: set 1007 for LPS, or 1006 for RAS",
             about.intent_code);
    }
    if (!nifti && about.placement != placement::world) {
        fail("it states no place in space: a displacement field is a NIfTI, NRRD or MetaImage file");
    }
    return vectors;
}

} // namespace

step read_field(std::unique_ptr<reader> field) {
    const meaning vectors = checked_meaning(*field);
    const affine space = vectors.from_itk ? to_itk(field->about) : affine{};
    displacement_reader displacements{std::move(field), vectors};
    const volume::grid& grid = displacements.about.grid;
    std::vector<offset> offsets = room_for_field(grid.extent);
    displacements.read(0, {}, view{offsets, grid.extent});
    displacements.verify();
    step result{vectors.from_itk ? coordinates::itk : coordinates::world};
    result.maps = {volume::transform{space.inverse()}.then(result.hold(grid, std::move(offsets))).then(space)};
    return result;
}

std::unique_ptr<volume::source> open_displacement(const path& file, const read_options& options) {
    return naming(file, [&] {
        std::unique_ptr<reader> field = open_reader(file, options);
        const meaning vectors = checked_meaning(*field);
        return std::make_unique<displacement_reader>(std::move(field), vectors);
    });
}

} // namespace texspan::io
