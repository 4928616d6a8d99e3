// Turns the records of one location into events.
#pragma once

#include <functional>

#include "output/otf2/catalogue.hpp"
#include "output/otf2/repair.hpp"
#include "output/trace.hpp"

namespace commtrail::otf2 {

/// `on_program` gets what the location's ProgramBegin record tells of its process: all but the host.
std::unique_ptr<EventReader> read_location(const Catalogue& catalogue, LocationId location, Flaws& flaws,
                                           std::function<void(Process)> on_program);

}  // namespace commtrail::otf2
