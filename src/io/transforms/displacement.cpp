#include <texspan/io/transforms.hpp>

#include "io/reader.hpp"
#include "io/values.hpp"

#include <nifti1.h>

#include <algorithm>

namespace texspan::io {
namespace {

// FSL's codes for FNIRT's displacements and its three kinds of coefficients, and for TOPUP's.
bool is_fsl_intent(int code) {
    return (code >= 2006 && code <= 2009) || (code >= 2016 && code <= 2018);
}

description as_vectors(description about) {
    about.stored = {scalar::float32, 3};
    about.slope = 1;
    about.intercept = 0;
    about.unit = 1;
    about.intent_code = NIFTI_INTENT_DISPVECT;
    return about;
}

class displacement_reader final : public reader {
public:
    explicit displacement_reader(std::unique_ptr<reader> field)
        : reader(field->file, as_vectors(field->about)), field_(std::move(field)) {}

    bool reads_regions() const override { return field_->reads_regions(); }
    void verify() override { field_->verify(); }

private:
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

        const affine to_ras =
            scaling(held.unit) * (held.intent_code == NIFTI_INTENT_DISPVECT ? affine{} : field_->vector_axes);
        std::vector<double> row(static_cast<std::size_t>(size.width * channels));
        for (std::int64_t z = 0; z < size.depth; ++z) {
            for (std::int64_t y = 0; y < size.height; ++y) {
                load_values(held.stored.type, row_of(stored, y, z), std::ssize(row), row.data(), held.slope,
                            held.intercept);
                auto* const out = reinterpret_cast<float*>(row_of(to, y, z));
                for (std::int64_t x = 0; x < size.width; ++x) {
                    vector3 step{};
                    std::copy_n(row.begin() + x * channels, channels, step.begin());
                    std::ranges::transform(to_ras(step), out + 3 * x,
                                           [](double part) { return static_cast<float>(part); });
                }
            }
        }
    }

    std::unique_ptr<reader> field_;
};

} // namespace

std::unique_ptr<volume::source> open_displacement(const path& file, const read_options& options) {
    return naming(file, [&] {
        std::unique_ptr<reader> field = open_reader(file, options);
        const description& about = field->about;
        if (is_fsl_intent(about.intent_code) || (about.frames == 3 && about.stored.channels == 1)) {
            fail("FSL's FNIRT fields (intent {}, or three frames) are not supported: a field has NIfTI intent 1007 "
                 "(LPS) or 1006 (RAS), with its vectors on the fifth axis",
                 is_fsl_intent(about.intent_code) ? about.intent_code : 2006);
        }
        const int needed = about.grid.extent.depth == 1 && about.stored.channels == 2 ? 2 : 3;
        if (about.stored.channels != needed || about.frames != 1) {
            fail("not a displacement field, which is one frame of 3 channels: it has {} frames of {}", about.frames,
                 about.stored.channels);
        }
        const bool nifti = has_extension(file, ".nii .hdr .img .gz");
        if (nifti && about.intent_code != NIFTI_INTENT_VECTOR && about.intent_code != NIFTI_INTENT_DISPVECT) {
            fail("its intent is {}, so the sense of its vectors is not known: set 1007 for LPS, or 1006 for RAS",
                 about.intent_code);
        }
        if (!nifti && about.placement != placement::world) {
            fail("it states no place in space: a displacement field is a NIfTI, NRRD or MetaImage file");
        }
        return std::make_unique<displacement_reader>(std::move(field));
    });
}

} // namespace texspan::io
