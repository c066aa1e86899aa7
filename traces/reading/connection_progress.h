#pragma once

#include "traces/reading/connection.h"

namespace rdmasim::traces {

// Brings a connection up to date with one of its packets, and fills in the rest of the place.
void advance_connection(const Captured& item, Place& place);

}  // namespace rdmasim::traces
