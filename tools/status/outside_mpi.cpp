#include "tools/status/outside_mpi.hpp"

#include <algorithm>
#include <map>

#include "output/base/labels.hpp"
#include "output/base/parallel.hpp"
#include "output/journal/sample_decoder.hpp"
#include "tools/status/open_region.hpp"

namespace commtrail {
namespace {

/// A thread is judged by this much of its last samples.
constexpr double recent_seconds = 0.5;
/// A running process whose last sample is older than this is suspended, or its files are slow to reach this node.
constexpr double stale_seconds = 10;
/// For all threads together. It is about 30 million calls.
constexpr uint64_t most_bytes_for_regions = 256 << 20;

template <typename Key>
using Weights = std::map<Key, uint64_t>;

template <typename Key>
std::pair<Key, uint64_t> heaviest(const Weights<Key>& weights) {
    return *std::ranges::max_element(weights, {}, [](const auto& row) { return row.second; });
}

/// A computing thread is somewhere else in each sample. This gives the frames, from the outermost inwards, whose
/// functions are in three quarters of them, so that ranks which do the same work get the same stack.
CallPath usual_stack(const Definitions& definitions, const Weights<SiteId>& sites) {
    struct Stack {
        CallPath frames;
        uint64_t weight = 0;
    };
    std::vector<Stack> stacks;
    uint64_t total = 0;
    for (const auto& [site, weight] : sites) {
        stacks.push_back({call_path(definitions, site), weight});
        total += weight;
    }
    CallPath usual;
    for (;;) {
        std::erase_if(stacks, [](const Stack& stack) { return stack.frames.empty(); });
        Weights<std::string> functions;
        for (const Stack& stack : stacks) functions[std::string(stack.frames.back().function_key())] += stack.weight;
        if (functions.empty() || heaviest(functions).second < total / 4 * 3) break;
        const std::string function = heaviest(functions).first;
        std::erase_if(stacks, [&](const Stack& stack) { return stack.frames.back().function_key() != function; });
        Weights<std::string> places;
        for (const Stack& stack : stacks) places[stack.frames.back().place] += stack.weight;
        usual.insert(usual.begin(), {stacks.front().frames.back().function, heaviest(places).first});
        for (Stack& stack : stacks) stack.frames.pop_back();
    }
    // Stacks that were too deep to be sampled whole have no common outermost frame.
    return usual.empty() && !sites.empty() ? call_path(definitions, heaviest(sites).first) : usual;
}

Doing doing_of(SampleKind state) {
    switch (state) {
        case SampleKind::running: return Doing::computing;
        case SampleKind::in_kernel: return Doing::in_kernel;
        case SampleKind::waiting_for_cpu: return Doing::waiting_for_cpu;
        case SampleKind::asleep: return Doing::asleep;
        case SampleKind::in_io: return Doing::in_io;
        default: return Doing::unknown;
    }
}

void describe_samples(const JournalTrace& trace, const ThreadTail& tail, std::vector<Sample> samples,
                      ThreadStatus& status) {
    const journal::PlacedJournal& process = *trace.process(tail.location.rank);
    const Timeline& timeline = trace.definitions().timeline;
    status.perf_denied = std::ranges::count(samples, SampleKind::perf_denied, &Sample::kind) != 0;
    std::erase_if(samples, [&](const Sample& sample) {
        return !is_state(sample.kind) || sample.thread != tail.location.thread ||
               process.clock.to_trace(sample.time) <= tail.since;
    });
    if (samples.empty()) return;
    const Ticks last = samples.back().time;
    if (status.alive && timeline.seconds(without(process.end, last)) > stale_seconds) return;

    Weights<SampleKind> states;
    std::map<SampleKind, Weights<SiteId>> sites;
    for (const Sample& sample : samples) {
        if (timeline.seconds(last - sample.time) > recent_seconds) continue;
        states[sample.kind] += sample.amount;
        // A thread that waits for a CPU has the site where it was last seen, which may be before its last call.
        if (sample.site != SiteId::none && sample.kind != SampleKind::waiting_for_cpu)
            sites[sample.kind][sample.site] += sample.amount;
    }
    const SampleKind state = heaviest(states).first;
    status.doing = doing_of(state);
    status.stack = usual_stack(trace.definitions(), sites[sites.contains(state) ? state : SampleKind::running]);
}

}  // namespace

void describe_outside_mpi(const JournalTrace& trace, const Tails& tails, Status& status) {
    std::map<WorldRank, std::vector<size_t>> threads_by_rank;
    size_t threads = 0;
    for (size_t i = 0; i < tails.threads.size(); ++i) {
        if (tails.threads[i].activity != Activity::outside_mpi) continue;
        threads_by_rank[tails.threads[i].location.rank].push_back(i);
        ++threads;
    }
    std::map<std::string_view, const journal::Files*> files_by_name;
    for (const journal::Files& files : trace.files()) files_by_name[files.name()] = &files;

    const std::vector<std::pair<WorldRank, std::vector<size_t>>> ranks(threads_by_rank.begin(), threads_by_rank.end());
    for_each_in_parallel(ranks.size(), [&](size_t index) {
        const journal::PlacedJournal& process = *trace.process(ranks[index].first);
        const std::vector<Sample> samples = journal::last_samples(process);
        for (const size_t i : ranks[index].second) {
            ThreadStatus& shown = status.threads[i];
            // What it did before the signal would be taken for the place of the crash.
            if (!shown.got_signal) describe_samples(trace, tails.threads[i], samples, shown);
            const std::optional<RegionId> region = open_region(process, *files_by_name.at(process.journal.name),
                                                               shown.thread, most_bytes_for_regions / threads);
            if (!region) {
                shown.region.reset();
            } else if (*region != RegionId::none) {
                shown.region = printable(trace.definitions().regions[*region].name);
            }
        }
    });
}

}  // namespace commtrail
