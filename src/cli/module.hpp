#pragma once

// The parts of the command that need the libraries of a window or of a cluster. Each is loaded when it is asked for,
// and calls back into the command, which exports its symbols.

namespace texspan::cli {

/// The address of the function texspan_NAME in ../lib/texspan/libtexspan_NAME.so, counted from the command's folder.
/// An error says that `asked` needs that file and `libraries`.
void* load_module(const char* name, const char* asked, const char* libraries);

} // namespace texspan::cli
