// Ranks that are ready to run and have no CPU.
#include "tools/report/causes/inquiry.hpp"

namespace commtrail::report {

using namespace analysis;

namespace {

/// The first sentences, about the rank that waits most and those on its CPUs.
std::vector<std::string> explain(const Inquiry& inquiry, const RankTimes& waited) {
    const Analysis& analysis = inquiry.analysis;
    const Leaders waiters = leaders_of(waited);
    const std::vector<uint32_t>& cpus = analysis.samples.resources[waiters.first].cpus;
    Leaders sharers{inquiry.ranks_on_same_cpus(waiters.first), waiters.first};
    uint64_t threads = 0;
    for (const WorldRank rank : sharers.ranks) {
        threads += 1 + analysis.samples.resources[rank].workers;
        if (waited.contains(rank)) sharers.time += waited.at(rank);
    }
    if (cpus.empty() || threads <= cpus.size()) {
        return {fmt::format("{} {} for a CPU.", ranks_do(waiters.ranks, "wait"), inquiry.cost(waiters)),
                "Look for other processes on the same CPUs, and for a CPU quota."};
    }
    const std::string who = threads == sharers.ranks.size()
                                ? ranks_do(sharers.ranks, "share")
                                : fmt::format("The {} threads of {} share", threads, ranks_label(sharers.ranks));
    const std::string_view host = host_name(analysis, waiters.first);
    std::vector<std::string> sentences{
        fmt::format("{} CPU{} {}{}{}, and each waits for {} {} of its time.", who, cpus.size() == 1 ? "" : "s",
                    cpus_label(cpus), host.empty() ? "" : " on ", host, cpus.size() == 1 ? "it" : "one",
                    percent_label(inquiry.share_of_their_time(sharers))),
        "Check the launcher's binding, and the numbers of ranks and threads."};
    const auto others = std::count_if(waiters.ranks.begin(), waiters.ranks.end(),
                                      [&](WorldRank rank) { return !sharers.contains(rank); });
    if (others > 0) sentences[0] += fmt::format(" Ranks on other CPUs wait too: {} of them.", others);
    return sentences;
}

}  // namespace

void find_shared_cpus(Inquiry& inquiry) {
    const Analysis& analysis = inquiry.analysis;
    Suspect suspect;
    for (const Row* row : analysis.all_rows) {
        const Ticks outside = inquiry.activities.in_stretch(*row)[Activity::descheduled];
        const Ticks stalled = inquiry.activities.stalled(*row);
        if (outside + stalled == Ticks{}) continue;
        suspect.time += outside + stalled;
        suspect.times[analysis.rank(row->location)] += outside + inquiry.activities.descheduled_in_call(*row);
        suspect.changes[row->id] = {1 - ratio(outside, row->stretch),
                                    1 - ratio(stalled, inquiry.activities.beyond_waiting(*row))};
    }
    if (leaders_of(suspect.times).ranks.empty()) return;
    Finding finding = inquiry.start(activity_key(Activity::descheduled), suspect);
    finding.sentences = explain(inquiry, suspect.times);
    inquiry.conclude(std::move(finding), suspect, "With a free CPU for each thread");
}

}  // namespace commtrail::report
