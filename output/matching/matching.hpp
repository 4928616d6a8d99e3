// The one place where sends meet their receives, and the members of a collective meet each other.
//
// Feed a matcher every event in time order, each with a Note of your own (its call site, say). It calls your sink
// with the notes of all who took part, as soon as MPI's rules leave no doubt, and keeps only what is in flight.
//
//     struct Arrows : MessageSink<SiteId> {
//         void matched(const Message<SiteId>& message) override { ... }
//     } arrows;
//     MessageMatcher<SiteId> matcher(trace, arrows);
//     OrderedEvents(trace).for_each([&](LocationId at, const Event& event) { matcher.add(at, event, site[at]); },
//                                   [&](LocationId at) { matcher.ended(at); });
//     matcher.finish();
//
// CollectiveMatcher and CollectiveSink are used in the same way. A sink must not call its matcher.
#pragma once

#include "output/matching/collectives.hpp"
#include "output/matching/common_start.hpp"
#include "output/matching/messages.hpp"
