#include "io/transforms/matlab.hpp"

#include "io/bytes/disk.hpp"
#include "io/shared_library.hpp"

#include <matio.h>

namespace texspan::io {
namespace {

constexpr std::int64_t largest_file = 1 << 20;
constexpr std::size_t most_variables = 1000;

struct matio_symbols {
    shared_library library{TEXSPAN_SONAME, TEXSPAN_LIBRARY_FOLDER};
    TEXSPAN_SYMBOL(Mat_Close);
    TEXSPAN_SYMBOL(Mat_Open);
    TEXSPAN_SYMBOL(Mat_VarFree);
    TEXSPAN_SYMBOL(Mat_VarReadDataAll);
    TEXSPAN_SYMBOL(Mat_VarReadNextInfo);
};

const matio_symbols& matio() {
    static const matio_symbols loaded;
    return loaded;
}

/// matio allocates and clears whatever length a version 4 variable claims for its name.
void check_matlab_records(std::string_view rest) {
    for (std::array<std::uint32_t, 5> record{}; !rest.empty() && !rest.starts_with("MATLAB");) {
        rest.remove_prefix(rest.copy(reinterpret_cast<char*>(record.data()), sizeof record));
        const auto [type, rows, columns, complex, name_length] = record;
        const double size = name_length + (type == 0 ? 8.0 : 4.0) * rows * columns;
        if ((type != 0 && type != 10) || complex != 0 || size > static_cast<double>(rest.size())) {
            fail("it is not an ITK transform or another file of MATLAB's, or it is truncated");
        }
        rest.remove_prefix(static_cast<std::size_t>(size));
    }
}

} // namespace

std::vector<matlab_variable> read_matlab(const path& file) {
    const disk_file input{file};
    if (input.size() > largest_file) {
        fail("at {} it is past the limit of {}", text(bytes{input.size()}), text(bytes{largest_file}));
    }
    check_matlab_records(input.read_text(0, largest_file));
    const std::unique_ptr<mat_t, int (*)(mat_t*)> matlab{matio().Mat_Open(file.c_str(), MAT_ACC_RDONLY),
                                                         matio().Mat_Close};
    if (!matlab) {
        fail("the .mat file is corrupt");
    }
    std::vector<matlab_variable> all;
    while (const std::unique_ptr<matvar_t, void (*)(matvar_t*)> variable{matio().Mat_VarReadNextInfo(matlab.get()),
                                                                         matio().Mat_VarFree}) {
        if (all.size() == most_variables) {
            fail("it has more than {} variables", most_variables);
        }
        all.push_back({variable->name != nullptr ? variable->name : "", {}});
        double count = variable->rank > 0 && variable->isComplex == 0 && variable->class_type == MAT_C_DOUBLE ? 1 : 0;
        for (int a = 0; a < variable->rank; ++a) {
            count *= static_cast<double>(variable->dims[a]);
        }
        if (count > 0 && count <= largest_file / 16.0) {
            if (matio().Mat_VarReadDataAll(matlab.get(), variable.get()) != 0 || variable->data == nullptr) {
                fail("the file is truncated");
            }
            const auto* const first = static_cast<const double*>(variable->data);
            all.back().numbers.assign(first, first + static_cast<std::ptrdiff_t>(count));
        }
    }
    return all;
}

} // namespace texspan::io
