#pragma once

// The checked process's connection to the command. Any thread may call.

#include "check/wire.hpp"

namespace texspan::check {

/// Connects at the first call. False if no command is listening.
bool open_channel();

void send(const event& next);
void send(const cannot_follow& problem);

/// Whether the last event was a launch with no handles, so that another would tell nothing new.
bool last_was_plain_launch();
/// Whether a launch with a handle has been sent since the last wait, so that another wait tells something new.
bool handle_awaits_wait();

/// Tells the command of a stack, and of the binaries that it runs through, the first time that it is seen.
site_id site_of(const call_stack& stack);

} // namespace texspan::check
