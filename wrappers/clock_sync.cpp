#include "wrappers/clock_sync.hpp"

#include <sched.h>

#include "wrappers/clock.hpp"

namespace commtrail {
namespace {

constexpr int round_trips = 64;
constexpr int ping_tag = 1;

/// Spins, since a sleep on one leg of the trip would skew it, but gives way where ranks share a core.
void receive_promptly(uint64_t& value, int from, MPI_Comm comm) {
    MPI_Request request = MPI_REQUEST_NULL;
    PMPI_Irecv(&value, 1, MPI_UINT64_T, from, ping_tag, comm, &request);
    for (int done = 0, tries = 0; done == 0; ++tries) {
        PMPI_Test(&request, &done, MPI_STATUS_IGNORE);
        if (done == 0 && tries > 2000) sched_yield();
    }
}

double ticks_per_nanosecond(const journal::Identity& identity) {
    const journal::ClockSample now = clock::sample();
    if (identity.counts_nanoseconds) return 1;
    return static_cast<double>((now.ticks - identity.first.ticks).value) /
           static_cast<double>(now.monotonic_ns - identity.first.monotonic_ns);
}

}  // namespace

ClockSync::ClockSync(const MpiTeam& world, const Uuid& clock) {
    // A colour has 31 bits, which two clocks may share.
    constexpr uint64_t colours = INT32_MAX;
    same_clock_ = world.split(static_cast<int>(clock.low % colours))->split(static_cast<int>(clock.high % colours));
    leaders_ = world.split(same_clock_->is_root() ? 0 : MPI_UNDEFINED);
}

ClockSync::Meeting ClockSync::meet_parent() const {
    Meeting best;
    Ticks quickest{UINT64_MAX};
    for (int trip = 0; trip < round_trips; ++trip) {
        Ticks theirs;
        const Ticks sent = clock::now();
        PMPI_Send(&theirs.value, 1, MPI_UINT64_T, leaders_->parent(), ping_tag, leaders_->comm());
        receive_promptly(theirs.value, leaders_->parent(), leaders_->comm());
        const Ticks taken = clock::now() - sent;
        if (taken >= quickest) continue;
        quickest = taken;
        best = {sent + Ticks{taken.value / 2}, theirs};
    }
    return best;
}

void ClockSync::answer(int child) const {
    for (int trip = 0; trip < round_trips; ++trip) {
        Ticks now;
        receive_promptly(now.value, child, leaders_->comm());
        now = clock::now();
        PMPI_Send(&now.value, 1, MPI_UINT64_T, child, ping_tag, leaders_->comm());
    }
}

std::vector<ClockOffset> ClockSync::measure_as_leader(const journal::Identity& identity) {
    std::vector<ClockOffset> offsets;
    ClockLine line;
    double root_rate = ticks_per_nanosecond(identity);
    if (!leaders_->is_root()) {
        ClockLine parents;
        const std::string invitation = leaders_->receive(leaders_->parent());
        auto fields = std::tie(parents.start, parents.end, root_rate);
        journal::Cursor(invitation).decode(fields);
        meetings_.push_back(meet_parent());
        // The parent's line is better known at the end, so the first offset is worked out again.
        for (const Meeting& meeting : meetings_) {
            offsets.push_back(
                {meeting.own, static_cast<int64_t>((parents.to_trace(meeting.parents) - meeting.own).value)});
        }
        line = {offsets.front(), offsets.back()};
        if (offsets.size() == 1) {
            // Until there are two offsets, the rates of the counters give the slope.
            constexpr double far = 1e12;
            line.end.local += Ticks{static_cast<uint64_t>(far)};
            line.end.offset += std::llround(far * (root_rate / ticks_per_nanosecond(identity) - 1));
        }
    }
    const std::vector<int> children = leaders_->children();
    for (auto child = children.rbegin(); child != children.rend(); ++child) {
        leaders_->send(*child, journal::encoded(line.start, line.end, root_rate));
        answer(*child);
    }
    return offsets;
}

std::vector<ClockOffset> ClockSync::measure(const journal::Identity& identity) {
    const std::string offsets = same_clock_->broadcast(leaders_ ? journal::encoded(measure_as_leader(identity)) : "");
    return journal::Cursor(offsets).take<std::vector<ClockOffset>>();
}

}  // namespace commtrail
