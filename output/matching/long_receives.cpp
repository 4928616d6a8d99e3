#include "output/matching/long_receives.hpp"

#include <tsl/robin_map.h>

#include "output/stream/ordered.hpp"

namespace commtrail {

const event::Receive* LongReceives::completion(WorldRank process, RequestId request, Ticks posted) {
    if (!by_process_.contains(process)) by_process_[process] = read(process);
    const Completions& completions = by_process_[process];
    const auto found = completions.find({request, posted});
    return found == completions.end() ? nullptr : &found->second;
}

LongReceives::Completions LongReceives::read(WorldRank process) const {
    struct Post {
        Ticks time;
        size_t ended_before;
    };
    std::vector<LocationId> threads;
    trace_->definitions().locations.for_each([&](LocationId id, const Location& location) {
        if (location.rank == process) threads.push_back(id);
    });
    Completions completions;
    tsl::robin_map<RequestId, Post> open;
    size_t ended = 0;
    OrderedEvents(*trace_, threads).for_each([&](LocationId, const Event& event) {
        if (const auto* post = std::get_if<event::ReceivePost>(&event.body)) {
            open[post->request] = {event.time, ended};
        } else if (const auto* cancelled = std::get_if<event::RequestCancelled>(&event.body)) {
            ended += open.erase(cancelled->request);
        } else if (const auto* receive = std::get_if<event::Receive>(&event.body)) {
            const auto found = open.find(receive->request);
            if (found != open.end() && ended - found->second.ended_before > least_overtaken)
                completions[{receive->request, found->second.time}] = *receive;
            open.erase(receive->request);
            ++ended;
        } else {
            ended += std::holds_alternative<event::Probe>(event.body);
        }
    });
    return completions;
}

}  // namespace commtrail
