// Keeps Python objects alive while a GPU uses their memory. The GIL guards all of it.
#pragma once

#include "python/objects.h"
#include "runtime/stream.h"

namespace ws::python {

/// Holds `object` until what the stream has been given so far is done. What a graph captures is not
/// held: whoever replays the graph must keep its arrays.
void keep_until_done(const runtime::Stream& stream, nb::object object);

/// Lets go of the objects whose work is done. It never waits.
void release_finished();

} // namespace ws::python
