#include "tools/status/prospects.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "output/base/parallel.hpp"
#include "output/journal/sample_decoder.hpp"
#include "tools/status/libraries.hpp"

namespace commtrail {
namespace {

using journal::OpenHandle;

/// A blocked thread is sampled once a second.
constexpr double recent_seconds = 1.5;
/// By then the sampler has seen a thread that was started just before a call.
constexpr double noticing_seconds = 0.1;

Prospect prospect_of(const Definitions& definitions, const Sample& sample) {
    bool is_timed = false;
    std::optional<Library> innermost;
    bool has_own_code = false;
    for (const SiteId frame : path_of(definitions, sample.site)) {
        const Library library = library_of(definitions, frame);
        if (library == Library::c) {
            const std::string& function = definitions.sites[frame].function;
            for (const char* part : {"sleep", "timedwait", "clockwait"})
                is_timed |= function.find(part) != std::string::npos;
            continue;
        }
        if (!innermost) innermost = library;
        has_own_code |= library == Library::other;
    }
    if (innermost == Library::thread_pool && !has_own_code) return Prospect::none;
    return sample.kind == SampleKind::asleep && !is_timed ? Prospect::blocked : Prospect::active;
}

/// What the last samples show of one thread.
struct Glimpse {
    uint32_t location = Sample::no_location;
    Prospect prospect = Prospect::unknown;
    SiteId site = SiteId::none;
    bool does_io = false;
};

/// `samples` are those of one thread.
Glimpse glimpse_of(const Definitions& definitions, const std::vector<Sample>& samples) {
    Glimpse glimpse{samples.back().thread};
    std::set<std::pair<SiteId, SampleKind>> judged;
    std::optional<Prospect> with_stack;
    for (auto sample = samples.rbegin(); sample != samples.rend(); ++sample) {
        if (!is_state(sample->kind)) continue;
        const bool is_recent = definitions.timeline.seconds(samples.back().time - sample->time) <= recent_seconds;
        if (!is_recent && with_stack) break;
        glimpse.does_io |= is_recent && sample->kind == SampleKind::in_io;
        // A thread that waits for a CPU has the site where it was last seen.
        if (sample->site == SiteId::none || sample->kind == SampleKind::waiting_for_cpu) {
            if (is_recent && sample->kind == SampleKind::running) glimpse.prospect = Prospect::active;
            continue;
        }
        if (!judged.emplace(sample->site, sample->kind).second) continue;
        if (glimpse.location == Sample::no_location && passes_through_mpi(definitions, sample->site))
            return {.prospect = Prospect::none};
        const Prospect prospect = prospect_of(definitions, *sample);
        if (with_stack && prospect <= *with_stack) continue;
        with_stack = prospect;
        glimpse.site = sample->site;
    }
    // Without perf, only a blocked thread has a stack.
    if (with_stack && (glimpse.prospect != Prospect::active || *with_stack != Prospect::blocked))
        glimpse.prospect = *with_stack;
    return glimpse;
}

/// Those of the threads that have not ended.
std::vector<Glimpse> glimpses_of(const Definitions& definitions, const std::vector<Sample>& samples) {
    std::map<uint32_t, std::vector<Sample>> threads;
    for (const Sample& sample : samples) {
        if (sample.kind == SampleKind::thread_end) threads.erase(sample.system_thread);
        if (is_state(sample.kind) || sample.kind == SampleKind::thread_start)
            threads[sample.system_thread].push_back(sample);
    }
    std::vector<Glimpse> glimpses;
    glimpses.reserve(threads.size());
    for (const auto& [id, own] : threads) glimpses.push_back(glimpse_of(definitions, own));
    return glimpses;
}

/// Whether the samples show every thread that the process had at `time`, which is on the trace's clock.
bool shows_all_threads(const Timeline& timeline, const journal::PlacedJournal& process,
                       const std::vector<Sample>& samples, Ticks time) {
    if (samples.empty() ||
        timeline.seconds(without(process.clock.to_trace(samples.back().time), time)) < noticing_seconds)
        return false;
    return process.journal.samples.back().header.sequence < 2 ||
           timeline.seconds(samples.back().time - samples.front().time) > recent_seconds;
}

bool waits_on_a_file(const ThreadTail& tail) {
    return tail.waits() &&
           std::ranges::any_of(tail.needs, [](const Need& need) { return need.object.kind == OpenHandle::Kind::file; });
}

/// `threads` are the indices of the threads of one rank.
void look_at_rank(const JournalTrace& trace, const Tails& tails, const std::vector<size_t>& threads, Status& status,
                  Prospects& prospects) {
    const auto any_thread = [&](auto&& holds) {
        return std::find_if(threads.begin(), threads.end(), [&](size_t i) { return holds(tails.threads[i]); });
    };
    const auto waiting = any_thread(std::mem_fn(&ThreadTail::waits));
    if (waiting == threads.end()) return;
    const WorldRank rank = tails.threads[*waiting].location.rank;
    const journal::PlacedJournal& process = *trace.process(rank);
    const bool any_may_call =
        std::ranges::count(process.journal.open_handles, OpenHandle::Kind::threads, &OpenHandle::kind) != 0;
    if (!any_may_call && any_thread(waits_on_a_file) == threads.end()) return;

    const Definitions& definitions = trace.definitions();
    const std::vector<Sample> samples = journal::last_samples(process);
    Ticks latest_call;
    for (const size_t i : threads) latest_call = std::max(latest_call, tails.threads[i].since);
    const bool is_fresh = shows_all_threads(definitions.timeline, process, samples, latest_call);
    Prospect& best = prospects.other_threads[rank];
    if (any_may_call && !is_fresh) best = Prospect::unknown;

    ThreadStatus& shown = status.threads[*waiting];
    std::map<uint32_t, Glimpse> by_location;
    for (const Glimpse& glimpse : glimpses_of(definitions, samples)) {
        by_location[glimpse.location] = glimpse;
        if (!any_may_call || glimpse.location != Sample::no_location || glimpse.prospect == Prospect::none) continue;
        if (shown.other_threads++ == 0 || glimpse.prospect > best)
            shown.other_stack = call_path(definitions, glimpse.site);
        best = std::max(best, glimpse.prospect);
    }
    for (const size_t i : threads) {
        const auto own = by_location.find(tails.threads[i].location.thread);
        if (own == by_location.end() || !is_fresh) continue;
        const Prospect in_call = own->second.does_io ? Prospect::active : Prospect::none;
        prospects.threads[i] = tails.threads[i].waits() ? in_call : own->second.prospect;
    }
}

}  // namespace

Prospects find_prospects(const JournalTrace& trace, const Tails& tails, Status& status) {
    Prospects prospects;
    prospects.other_threads.resize(tails.read_from.size());
    prospects.threads.assign(tails.threads.size(), Prospect::unknown);
    std::vector<std::vector<size_t>> by_rank(tails.read_from.size());
    for (size_t i = 0; i < tails.threads.size(); ++i)
        by_rank[static_cast<size_t>(raw(tails.threads[i].location.rank))].push_back(i);
    for_each_in_parallel(by_rank.size(),
                         [&](size_t rank) { look_at_rank(trace, tails, by_rank[rank], status, prospects); });
    return prospects;
}

}  // namespace commtrail
