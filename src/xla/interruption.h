// Lets Ctrl-C stop a kernel that XLA runs, which may be on a thread that Python knows nothing of.
#pragma once

namespace ws::xla_ffi {

/// `stops` is asked after a SIGINT, since a program may handle that and mean to go on.
void stop_at_interrupts_if(bool (*stops)());

/// From now on, is_interrupted() on this thread tells of new interrupts.
void watch_for_interrupts();
bool is_interrupted();

} // namespace ws::xla_ffi
