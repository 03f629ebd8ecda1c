#pragma once

// A report as files for other programs.

#include "check/report.hpp"

namespace texspan::check {

std::string as_json(const report& findings);
/// SARIF 2.1.0. Files under the working folder are given relative to it.
std::string as_sarif(const report& findings);

} // namespace texspan::check
