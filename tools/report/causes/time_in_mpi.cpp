// The time of MPI calls that is not waiting: for a partner, or for a CPU.
#include "tools/report/causes/inquiry.hpp"

namespace commtrail::report {

using namespace analysis;

namespace {

enum class Work : uint8_t { io, polling, small_messages, large_messages, local, unexplained };

struct Calls : Suspect {
    Work work = Work::unexplained;
    uint64_t count = 0;
    uint64_t fruitless_polls = 0;
    uint64_t sends = 0;  ///< Calls that send.
    uint64_t receives = 0;
    Bytes sent{};
    Bytes received{};
    Stretch longest{};
};

class Search {
public:
    explicit Search(Inquiry& inquiry) : inquiry_(inquiry), analysis_(inquiry.analysis) {
        for (const Row* row : analysis_.rows) {
            if (is_one_sided(*row) && has_large_messages(*row)) large_[analysis_.rank(row->location)] += row->moved();
        }
    }

    void run() {
        std::map<std::pair<Work, ContextId>, Calls> suspects;
        for (const Inquiry::Rows rows : inquiry_.contexts) {
            std::map<Calls*, Ticks> parts;
            for (const Row* row : rows) {
                const Ticks beyond = inquiry_.activities.beyond_waiting(*row);
                const Ticks time = beyond - inquiry_.activities.stalled(*row);
                if (time == Ticks{} || !analysis_.includes(row->location)) continue;
                const Work work = work_of(*row, time);
                // What has no cause in common is a finding only where one call site has much of it.
                const bool is_apart = work == Work::unexplained || work == Work::polling;
                if (is_apart && !inquiry_.is_worth_a_finding(time * 10)) continue;
                Calls& calls =
                    suspects[{work, is_apart ? analysis_.profile.contexts[row->context].call_site : ContextId::none}];
                calls.work = work;
                calls.changes[row->id].call = 1 - ratio(time, beyond);
                add(calls, *row, time);
                parts[&calls] += time;
            }
            for (const auto& [calls, time] : parts) calls->add_part(rows[0]->context, SiteId::none, time);
        }
        if (const auto local = suspects.find({Work::local, ContextId::none}); local != suspects.end())
            shorten_stretches(local->second);
        for (const Calls* calls : Inquiry::largest(suspects)) conclude(*calls);
    }

private:
    /// Local calls that are only counted are no steps of the schedule, which has their time in its stretches.
    void shorten_stretches(Calls& calls) const {
        for (const Row* row : analysis_.rows) {
            const Run& run = analysis_.runs[row->location];
            if (run.counted == Ticks{} || row->stretch == Ticks{}) continue;
            calls.changes[row->id].stretch = ratio(run.computation(), run.computation() + run.counted);
        }
    }

    bool is_one_sided(const Row& row) const {
        return row.kind != FunctionKind::user && analysis_.definitions.regions[row.region].role == Role::rma;
    }
    /// The bytes of a collective are counted for all pairs.
    Bytes bytes_for_one_peer(const Row& row) const {
        const Role role = analysis_.definitions.regions[row.region].role;
        const bool is_collective = role >= Role::barrier && role <= Role::other_collective;
        return {row.moved().value / (is_collective ? analysis_.definitions.processes.size() : 1)};
    }
    bool has_large_messages(const Row& row) const {
        return row.kind != FunctionKind::user && bytes_for_one_peer(row) > Activities::small * row.calls;
    }

    /// The network is a cause only where the data can account for the time.
    Work work_of(const Row& row, Ticks time) const {
        constexpr double slowest_bytes_per_second = 20e6;
        if (is_io(row.kind)) return Work::io;
        if (row.kind == FunctionKind::local) return Work::local;
        if (row.polling * 2 > time) return Work::polling;
        const double seconds = analysis_.definitions.timeline.seconds(time);
        const bool completes = is_one_of(row.kind, FunctionKind::wait, FunctionKind::wait_any, FunctionKind::wait_some,
                                         FunctionKind::wait_all, FunctionKind::win_flush, FunctionKind::win_unlock);
        Bytes large = has_large_messages(row) ? bytes_for_one_peer(row) : Bytes{};
        // One-sided data moves in the calls that synchronise.
        if (const auto moved = large_.find(analysis_.rank(row.location)); is_one_sided(row) && moved != large_.end())
            large = moved->second;
        if (static_cast<double>(large.value) >= seconds * slowest_bytes_per_second) return Work::large_messages;
        const bool is_of_messages =
            completes || row.kind == FunctionKind::posted_receive || row.sent + row.received > Bytes{};
        const bool is_quick = seconds <= Activities::quick_seconds * static_cast<double>(row.calls);
        return is_of_messages && is_quick && large == Bytes{} ? Work::small_messages : Work::unexplained;
    }

    void add(Calls& calls, const Row& row, Ticks time) const {
        calls.times[analysis_.rank(row.location)] += time;
        calls.count += row.calls;
        calls.fruitless_polls += row.fruitless_polls;
        calls.sends += row.sent > Bytes{} ? row.calls - row.fruitless_polls : 0;
        calls.receives += row.received > Bytes{} ? row.calls - row.fruitless_polls : 0;
        calls.sent += row.sent;
        calls.received += row.received;
        if (row.longest_work > calls.longest.length())
            calls.longest = {row.location, row.longest_work_begin, row.longest_work_begin + row.longest_work};
    }

    void conclude(const Calls& calls) {
        constexpr uint64_t many_messages = 1000;
        const Leaders ranks = leaders_of(calls.times);
        const std::string call = call_name(analysis_, calls.context);
        const uint64_t messages = std::max(calls.sends, calls.receives);
        const Bytes bytes = std::max(calls.sent, calls.received);
        const auto add = [&](const char* cause, const char* kind, const std::string& what, const char* remedy) {
            Finding finding = inquiry_.start(cause, calls);
            finding.kind = kind;
            finding.cause_function = function_name(analysis_, calls.context);
            if (calls.longest.location != LocationId::none) finding.worst = calls.longest;
            finding.sentences = {fmt::format("{} {} {}.", ranks_do(ranks.ranks, "spend"), inquiry_.cost(ranks), what)};
            inquiry_.conclude(std::move(finding), calls, remedy);
        };
        if (calls.work == Work::io) {
            add("io", "io",
                fmt::format("on {} of file I/O, the most in {}", bytes_label(calls.sent + calls.received), call),
                "Without that I/O");
        } else if (calls.work == Work::polling) {
            add("polling", "polling",
                fmt::format("in {}, where {} polls find nothing", call, count_label(calls.fruitless_polls)),
                "Without those polls");
        } else if (calls.work == Work::local) {
            add("local_calls", "transfer",
                fmt::format("on {} local calls, the most in {}", count_label(calls.count), call),
                "Without those calls");
        } else if (calls.work == Work::large_messages) {
            add("network", "transfer",
                fmt::format("moving {} in large messages, the most in {}", bytes_label(bytes), call),
                "With that transfer avoided or hidden behind computation");
        } else if (calls.work == Work::small_messages && messages >= many_messages) {
            add("small_messages", "transfer",
                fmt::format("on {} small messages of {} on average, the most in {}", count_label(messages),
                            bytes_label({bytes.value / messages}), call),
                "With a few large messages in their place");
        } else {
            add("unknown", "transfer",
                fmt::format("in {}. This is unexplained: no partner is late, and there is little data", call),
                "If those calls took no time");
        }
    }

    Inquiry& inquiry_;
    const Analysis& analysis_;
    tsl::robin_map<WorldRank, Bytes> large_;  ///< What each rank moves in large one-sided transfers.
};

}  // namespace

void find_time_in_mpi(Inquiry& inquiry) { Search(inquiry).run(); }

}  // namespace commtrail::report
