#pragma once

// The small .mat files in which ITK keeps a transform, and SPM an image's matrix.

#include "io/errors.hpp"

namespace texspan::io {

struct matlab_variable {
    std::string name;
    /// By columns. None if the variable is not a small array of real doubles.
    std::vector<double> numbers;
};

std::vector<matlab_variable> read_matlab(const path& file);

} // namespace texspan::io
