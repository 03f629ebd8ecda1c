#pragma once

namespace texspan::cli {

/// From now on SIGINT, SIGTERM and SIGHUP remove unfinished output before they end the process.
void clean_up_on_signals();

} // namespace texspan::cli
