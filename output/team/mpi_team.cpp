#include "output/team/mpi_team.hpp"

#include <sched.h>
#include <unistd.h>

#include "output/team/untraced.hpp"

namespace commtrail {
namespace {

using Clock = MpiTeam::Clock;

/// A count is an int. A piece of this size says that another follows.
constexpr size_t largest_piece = 1 << 30;

/// MPI's own waiting spins, and would take a core from ranks that are converting. False at the deadline.
bool wait_until(Clock::time_point deadline, auto&& is_done) {
    constexpr std::chrono::milliseconds patience{2};
    for (const auto start = Clock::now(); !is_done();) {
        const auto now = Clock::now();
        if (now > deadline) return false;
        now - start < patience ? sched_yield() : usleep(50);
    }
    return true;
}

bool wait_for(MPI_Request& request, Clock::time_point deadline) {
    return wait_until(deadline, [&] {
        int done = 0;
        COMMTRAIL_UNTRACED(MPI_Test)(&request, &done, MPI_STATUS_IGNORE);
        return done != 0;
    });
}

}  // namespace

MpiTeam::MpiTeam(MPI_Comm comm) : comm_(comm) {
    COMMTRAIL_UNTRACED(MPI_Comm_rank)(comm, &rank_);
    COMMTRAIL_UNTRACED(MPI_Comm_size)(comm, &size_);
}

MpiTeam::~MpiTeam() { COMMTRAIL_UNTRACED(MPI_Comm_free)(&comm_); }

std::unique_ptr<MpiTeam> MpiTeam::of_world(Clock::time_point deadline) {
    static MPI_Comm comm = MPI_COMM_NULL;  // MPI may write it after a time-out.
    MPI_Request request = MPI_REQUEST_NULL;
    COMMTRAIL_UNTRACED(MPI_Comm_idup)(MPI_COMM_WORLD, &comm, &request);
    if (!wait_for(request, deadline)) return nullptr;
    auto team = std::make_unique<MpiTeam>(comm);
    team->deadline = deadline;
    return team;
}

void MpiTeam::send(int to, std::string_view message) {
    for (size_t piece = largest_piece; piece == largest_piece; message.remove_prefix(piece)) {
        piece = std::min(message.size(), largest_piece);
        MPI_Request request = MPI_REQUEST_NULL;
        COMMTRAIL_UNTRACED(MPI_Isend)(message.data(), static_cast<int>(piece), MPI_BYTE, to, 0, comm_, &request);
        if (!wait_for(request, deadline)) throw TimedOut();
    }
}

std::string MpiTeam::receive(int from) {
    std::string message;
    for (int piece = largest_piece; piece == largest_piece;) {
        MPI_Status status;
        const auto has_arrived = [&] {
            int found = 0;
            COMMTRAIL_UNTRACED(MPI_Iprobe)(from, 0, comm_, &found, &status);
            return found != 0;
        };
        if (!wait_until(deadline, has_arrived)) throw TimedOut();
        COMMTRAIL_UNTRACED(MPI_Get_count)(&status, MPI_BYTE, &piece);
        message.resize(message.size() + static_cast<size_t>(piece));
        COMMTRAIL_UNTRACED(MPI_Recv)
        (message.data() + message.size() - piece, piece, MPI_BYTE, from, 0, comm_, MPI_STATUS_IGNORE);
    }
    return message;
}

std::unique_ptr<MpiTeam> MpiTeam::split(int colour) const {
    MPI_Comm part = MPI_COMM_NULL;
    COMMTRAIL_UNTRACED(MPI_Comm_split)(comm_, colour, rank_, &part);
    return part != MPI_COMM_NULL ? std::make_unique<MpiTeam>(part) : nullptr;
}

}  // namespace commtrail
