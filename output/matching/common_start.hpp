// From when on a trace has the events of all ranks.
#pragma once

#include "output/stream/trace.hpp"

namespace commtrail {

/// 0, unless ranks have lost their oldest events to --max-size or to damage, each up to a time of its own. Counting
/// messages and collectives from there would pair all of them wrongly, so the matchers take this time.
Ticks common_start(Trace& trace);

}  // namespace commtrail
