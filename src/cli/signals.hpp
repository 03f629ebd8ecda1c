#pragma once

namespace texspan::cli {

/// From now on a signal from outside removes unfinished output before it ends the process.
void clean_up_on_signals();

} // namespace texspan::cli
