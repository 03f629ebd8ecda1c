// FLIRT's matrices and FNIRT's fields.

#include "io/transforms/fields.hpp"
#include "io/transforms/spaces.hpp"
#include "io/values.hpp"

#include <cmath>

namespace texspan::io {
namespace {

class deviation {
public:
    void add(double value) {
        ++count_;
        sum_ += value;
        squares_ += value * value;
    }
    double value() const { return std::sqrt(std::max(0.0, squares_ - sum_ * sum_ / count_) / count_); }

private:
    double count_ = 0;
    double sum_ = 0;
    double squares_ = 0;
};

} // namespace

step parse_flirt(std::string_view contents) {
    std::vector<double> numbers;
    while (!contents.empty()) {
        const std::string_view line = take_line(contents);
        std::ranges::copy(parse_numbers(line.substr(0, line.find('#')), "the matrix"), std::back_inserter(numbers));
    }
    if (numbers.empty() || numbers.size() % 16 != 0) {
        fail("an FSL matrix is 4 rows of 4 numbers, and the file holds {} numbers", numbers.size());
    }
    step result{coordinates::fsl};
    for (std::size_t first = 0; first < numbers.size(); first += 16) {
        result.maps.emplace_back(from_matrix(std::span{numbers}.subspan(first, 16)).inverse());
    }
    return result;
}

void refuse_fsl_coefficients(const description& about) {
    if (about.intent_code >= 2007 && about.intent_code <= 2009) {
        fail("FNIRT's coefficients (intent {}) are not supported: make a field of them with "
             "fnirtfileutils --in=COEFFICIENTS --ref=REF --out=FIELD --withaff",
             about.intent_code);
    }
    if (about.intent_code == 2016 || about.intent_code == 2017) {
        fail("TOPUP's coefficients (intent {}) are not supported: have topup write fields, with --dfout",
             about.intent_code);
    }
}

step read_fnirt(reader& field, bool absolute, const warning_handler& handler) {
    const description& about = field.about;
    refuse_fsl_coefficients(about);
    if (about.frames != 3 || about.stored.channels != 1) {
        fail(
            "not a FNIRT field, which is 3 frames of one channel: it has {} of {} (other programs' fields take --warp)",
            about.frames, about.stored.channels);
    }
    const extent3 size = about.grid.extent;
    const volume::grid grid{size, to_fsl(about) * about.grid.to_world};
    std::vector<offset> offsets = room_for_field(size);
    std::vector<double> values(static_cast<std::size_t>(size.width * size.height));
    std::vector<std::byte> stored(values.size() * static_cast<std::size_t>(about.stored.size_bytes()));
    // FSL guesses a field's kind by which reading of it varies less.
    double spread = 0;
    double other_spread = 0;
    for (int a = 0; a < 3; ++a) {
        deviation as_relative;
        deviation as_absolute;
        auto out = offsets.begin();
        for (std::int64_t z = 0; z < size.depth; ++z) {
            field.read(a, {0, 0, z}, {stored.data(), about.stored, extent3{size.width, size.height}});
            load_values(about.stored.type, stored.data(), std::ssize(values), values.data(), about.slope,
                        about.intercept);
            for (std::int64_t i = 0; const double value : values) {
                const double start = grid.to_world(as_point({i % size.width, i / size.width, z}))[a];
                as_relative.add(value);
                as_absolute.add(value - start);
                (*out++)[a] = static_cast<float>(absolute ? value - start : value);
                ++i;
            }
        }
        spread += (absolute ? as_absolute : as_relative).value();
        other_spread += (absolute ? as_relative : as_absolute).value();
    }
    field.verify();
    step result{coordinates::fsl};
    result.maps = {volume::transform{}.then(result.hold(grid, std::move(offsets)))};
    if (other_spread < spread / 2) {
        warn(handler, field.file,
             absolute ? "it is read as positions, and looks like displacements, which take --fnirt"
                      : "it is read as displacements, and looks like positions, which take --fnirt-absolute");
    }
    return result;
}

} // namespace texspan::io
