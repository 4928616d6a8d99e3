#include "tools/status/status.hpp"

#include <fcntl.h>

#include <algorithm>
#include <map>

#include "output/base/error.hpp"
#include "output/convert/open_trace.hpp"
#include "output/convert/recovery.hpp"
#include "output/merge/outcome.hpp"
#include "output/model/arguments.hpp"
#include "output/model/definition_labels.hpp"
#include "tools/status/crashes.hpp"
#include "tools/status/need_labels.hpp"
#include "tools/status/outside_mpi.hpp"
#include "tools/status/waiting.hpp"

namespace commtrail {
namespace {

/// About a million calls, which take a tenth of a second to read.
constexpr uint64_t tail_bytes = 8 << 20;

/// Thousands of ranks have a few paths between them, so `paths` keeps those that have been spelt.
ThreadStatus describe(const JournalTrace& trace, const ThreadTail& tail, std::map<SiteId, CallPath>& paths) {
    const Definitions& definitions = trace.definitions();
    const journal::PlacedJournal* process = trace.process(tail.location.rank);
    ThreadStatus status{raw(tail.location.rank), tail.location.thread, tail.activity};
    if (process == nullptr) return status;
    status.alive = process->journal.running;
    if (tail.region == RegionId::none) return status;
    status.call = printable(definitions.regions[tail.region].name);
    status.site = place_label(definitions, tail.site);
    if (!paths.contains(tail.site)) paths[tail.site] = call_path(definitions, tail.site);
    status.path = paths[tail.site];
    const Ticks now = process->clock.to_trace(status.alive ? process->ticks_at(trace.opened_at_ns()) : process->end);
    status.seconds = definitions.timeline.seconds(std::max(now, tail.since) - tail.since);
    if (tail.invalid_argument) status.invalid_argument = argument_text(definitions, *tail.invalid_argument);
    const auto need =
        std::find_if(tail.needs.begin(), tail.needs.end(), [](const Need& each) { return each.comm != CommId::none; });
    if (need != tail.needs.end()) show_arguments(describe_need(definitions, *need, tail.location.rank), status);
    return status;
}

Status status_of_result(const std::filesystem::path& path) {
    const std::unique_ptr<Trace> trace = open_trace(path);
    const Definitions& definitions = trace->definitions();
    Status status;
    status.all_finished = true;
    status.gaps = sentences_of(definitions.gaps);
    for (const Location& location : definitions.locations) {
        if (location.thread == 0) status.threads.push_back({raw(location.rank), 0, Activity::finished});
    }
    return status;
}

Status saved_status(const TraceFolder& folder) {
    const std::optional<File> saved = File::open_to_read(folder.saved_status());
    if (!saved) return status_of_result(folder.path());
    try {
        std::string buffer;
        return status_from_json(saved->read(0, saved->size(), buffer), saved->path());
    } catch (const Error&) {
        // A job that has finished saves no status, so the file is then the user's own.
        const auto is_death = [](const Gap& gap) {
            return gap.kind == GapKind::unfinished || gap.kind == GapKind::died_of_signal;
        };
        if (std::ranges::any_of(open_trace(folder.path())->definitions().gaps, is_death)) throw;
        return status_of_result(folder.path());
    }
}

}  // namespace

Status read_status(const TraceFolder& folder) {
    if (folder.has_final_result()) return saved_status(folder);
    if (!std::filesystem::is_directory(folder.journals())) return status_of_result(folder.path());
    JournalTrace trace(folder, {.tail_bytes = tail_bytes});
    Tails tails = read_tails(trace);
    // Threads that have ended are of no interest, and there may be thousands.
    std::erase_if(tails.threads, [](const ThreadTail& tail) {
        return tail.activity == Activity::finished && tail.location.thread != 0;
    });
    Status status;
    status.running = trace.is_live();
    status.in_doubt = trace.is_in_doubt();
    std::map<SiteId, CallPath> paths;
    for (const ThreadTail& tail : tails.threads) status.threads.push_back(describe(trace, tail, paths));
    status.all_finished = std::all_of(tails.threads.begin(), tails.threads.end(),
                                      [](const ThreadTail& tail) { return tail.activity == Activity::finished; });
    for (const Gap& gap : trace.definitions().gaps) {
        if (gap.hides_the_end()) status.gaps.push_back(gap.sentence);
    }
    find_crashes(trace, tails, status);
    describe_outside_mpi(trace, tails, status);
    find_waiting(trace, tails, status);
    return status;
}

std::string recover_with_status(const TraceFolder& from, const TraceFolder& to, std::optional<uint64_t> reserve,
                                const Status& status) {
    return recover(from, to, reserve, [&](const std::filesystem::path& staging) {
        if (status.all_finished) return;
        File file(TraceFolder(staging).saved_status(), O_WRONLY | O_CREAT | O_TRUNC);
        file.append(status_json(status));
        file.close();
    });
}

}  // namespace commtrail
