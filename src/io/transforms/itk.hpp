#pragma once

// A transform as ITK keeps it, whether in text, in a .mat file or in HDF5.

#include "io/transforms/steps.hpp"

namespace texspan::io {

struct itk_transform {
    /// Such as AffineTransform_double_3_3.
    std::string name{};
    std::vector<double> parameters{};
    std::vector<double> fixed{};
    /// A displacement field's parameters, in place of `parameters`.
    std::vector<offset> offsets{};

    /// The name's first part, in lower case.
    std::string kind() const { return lower(name.substr(0, name.find('_'))); }
    std::size_t rank() const { return name.ends_with("_2_2") ? 2 : 3; }
    /// Where a displacement field lies, in LPS.
    volume::grid field_grid() const;
};

/// A composite is one map. The members of any other file are one for each frame.
step to_step(std::vector<itk_transform> all);

} // namespace texspan::io
