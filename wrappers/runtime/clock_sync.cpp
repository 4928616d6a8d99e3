#include "wrappers/runtime/clock_sync.hpp"

#include <sched.h>
#include <unistd.h>

#include "output/base/clock.hpp"

namespace commtrail {
namespace {

constexpr int trips_to_check = 3;
constexpr int trips_to_measure = 512;
constexpr int trips_between_rests = 16;
constexpr int ping_tag = 1;

/// Spins, since a sleep would make one direction of the round trip longer. Yields in case ranks share a core.
uint64_t receive_promptly(int from, MPI_Comm comm) {
    uint64_t value = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    PMPI_Irecv(&value, 1, MPI_UINT64_T, from, ping_tag, comm, &request);
    for (int done = 0, tries = 0; done == 0; ++tries) {
        PMPI_Test(&request, &done, MPI_STATUS_IGNORE);
        if (done == 0 && tries > 200) sched_yield();
    }
    return value;
}

void send(uint64_t value, int to, MPI_Comm comm) { PMPI_Send(&value, 1, MPI_UINT64_T, to, ping_tag, comm); }

void answer(int child, MPI_Comm comm) {
    while (receive_promptly(child, comm) != 0) send(clock::now().value, child, comm);
}

double rate_so_far(const journal::Identity& identity) {
    return identity.counts_nanoseconds ? 1 : ticks_per_nanosecond(identity.first, clock::sample());
}

}  // namespace

/// What a rank passes down to its children.
struct ClockSync::Standing : Result {
    ClockCorrection line{};
    double root_rate = 1;

    auto fields() { return std::tie(clock, offsets, line.start, line.end, root_rate); }
};

ClockSync::ClockSync(MpiTeam& world, const Uuid& clock, bool clocks_differ) : clock_(clock), same_clock_(&world) {
    if (!clocks_differ) return;
    // Two clocks may share a colour, which the check then notices.
    part_of_world_ = world.split(static_cast<int>(clock.low % INT32_MAX));
    same_clock_ = part_of_world_.get();
    leaders_ = world.split(same_clock_->is_root() ? 0 : MPI_UNDEFINED);
}

ClockSync::Meeting ClockSync::meet_parent(const MpiTeam& team) {
    Meeting best;
    Ticks quickest{UINT64_MAX};
    for (int trip = 0; trip < (differs_from_parent_ ? trips_to_measure : trips_to_check); ++trip) {
        // Two ranks on one core take slow and lopsided turns. Waking from a rest moves one of them to an idle core.
        if (trip % trips_between_rests == trips_between_rests - 1) usleep(100);
        const Ticks sent = clock::now();
        send(1, team.parent(), team.comm());
        const Ticks theirs{receive_promptly(team.parent(), team.comm())};
        const Ticks received = clock::now();
        // One clock cannot give a reading outside the trip, whatever the system says about the two.
        if (theirs < sent || received < theirs) differs_from_parent_ = true;
        if (received - sent >= quickest) continue;
        quickest = received - sent;
        best = {sent + Ticks{quickest.value / 2}, theirs};
    }
    send(0, team.parent(), team.comm());
    quickest_trip_ = std::min(quickest_trip_, quickest);
    return best;
}

ClockSync::Standing ClockSync::hear_parent(MpiTeam& team, const journal::Identity& identity) {
    Standing parents;
    const std::string invitation = team.receive(team.parent());
    auto fields = parents.fields();
    journal::Cursor(invitation).decode(fields);
    if (&team == leaders_.get()) differs_from_parent_ = true;
    meetings_.push_back(meet_parent(team));
    if (!differs_from_parent_) return parents;

    Standing own{{&team == leaders_.get() ? clock_ : clock_.child({static_cast<uint64_t>(team.rank())})}};
    own.root_rate = parents.root_rate;
    // The parent's line is better known at the end, so the first offset is worked out again.
    for (const Meeting& meeting : meetings_) {
        const Ticks offset = parents.line.to_trace(meeting.parents) - meeting.own;
        own.offsets.push_back({meeting.own, static_cast<int64_t>(offset.value)});
    }
    own.line = {own.offsets.front(), own.offsets.back()};
    if (own.offsets.size() == 1) {
        // Until there are two offsets, the rates of the counters give the slope.
        constexpr double far = 1e12;
        own.line.end.local += Ticks{static_cast<uint64_t>(far)};
        own.line.end.offset += std::llround(far * (own.root_rate / rate_so_far(identity) - 1));
    }
    return own;
}

ClockSync::Result ClockSync::measure(const journal::Identity& identity) {
    Standing standing{{clock_}, {}, rate_so_far(identity)};
    for (MpiTeam* team : {leaders_.get(), same_clock_}) {
        if (team == nullptr) continue;
        if (!team->is_root()) standing = hear_parent(*team, identity);
        const std::vector<int> children = team->children();
        for (auto child = children.rbegin(); child != children.rend(); ++child) {
            team->send(*child, journal::encoded(standing.fields()));
            answer(*child, team->comm());
        }
    }
    return {standing.clock, standing.offsets};
}

}  // namespace commtrail
