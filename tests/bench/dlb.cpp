// Times the balancer beside a static split and a shared counter. With an argument, which says where they are, each
// rank is a node of its own.
#include <fmt/format.h>
#include <commtrail/dlb.hpp>

#include <algorithm>
#include <array>

#include "dlb/numbering.hpp"

namespace {

enum Scheme { static_split, shared_counter, stealing, scheme_count };

constexpr int repetitions = 9;
int rank = 0;
int ranks = 0;

/// By the clock, so that a job's cost does not follow the core's speed.
void burn(std::chrono::microseconds cost) {
    const auto end = std::chrono::steady_clock::now() + cost;
    while (std::chrono::steady_clock::now() < end) continue;
}

template <typename Body>
double slowest_rank_seconds(Body body) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    body();
    double seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

class Schemes {
public:
    explicit Schemes(int ranks_per_node) : balancer_(MPI_COMM_WORLD, {0, 0, ranks_per_node}) {
        int64_t* counter = nullptr;
        MPI_Win_allocate(2 * sizeof *counter, sizeof *counter, MPI_INFO_NULL, MPI_COMM_WORLD, &counter, &window_);
        *counter = 0;
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Win_lock_all(MPI_MODE_NOCHECK, window_);
    }
    ~Schemes() {
        MPI_Win_unlock_all(window_);
        MPI_Win_free(&window_);
    }
    Schemes(const Schemes&) = delete;
    Schemes& operator=(const Schemes&) = delete;

    /// One round, in slices of one job.
    template <typename Work>
    void round(int scheme, int64_t jobs, Work work) {
        if (scheme == stealing) {
            for (const int64_t job : balancer_.round(jobs)) work(job);
            return;
        }
        MPI_Barrier(MPI_COMM_WORLD);
        if (scheme == static_split) {
            const auto share = commtrail::dlb::share_of(jobs, rank, ranks);
            for (auto job = static_cast<int64_t>(share.front); job < static_cast<int64_t>(share.back); ++job) work(job);
            return;
        }
        for (int64_t job = next_job(); job < jobs; job = next_job()) work(job);
        first_ticket_ += jobs + ranks;
    }

private:
    int64_t next_job() {
        const int64_t one = 1;
        int64_t ticket = 0;
        MPI_Fetch_and_op(&one, &ticket, MPI_INT64_T, 0, 0, MPI_SUM, window_);
        MPI_Win_flush(0, window_);
        return ticket - first_ticket_;
    }

    commtrail::Balancer balancer_;
    MPI_Win window_ = MPI_WIN_NULL;
    int64_t first_ticket_ = 0;
};

/// Prints the median of each scheme's figure. The schemes take turns, so that a change of load hits all alike.
template <typename Measure>
void report(const std::string& name, int decimals, Measure measure) {
    std::array<std::array<double, repetitions>, scheme_count> samples{};
    for (int repetition = 0; repetition < repetitions; ++repetition) {
        for (int scheme = 0; scheme < scheme_count; ++scheme) samples[scheme][repetition] = measure(scheme);
    }
    if (rank != 0) return;
    fmt::print("{:<54}", name);
    for (auto& figures : samples) {
        std::sort(figures.begin(), figures.end());
        fmt::print(" {:>9.{}f}", figures[repetitions / 2], decimals);
    }
    fmt::print("  ({:.{}f} to {:.{}f})\n", samples[stealing].front(), decimals, samples[stealing].back(), decimals);
    std::fflush(stdout);
}

void report_overheads(Schemes& schemes) {
    const auto nothing = [](int64_t job) { asm volatile("" : : "r"(job)); };
    report("A job from one's own range, ns", 1, [&](int scheme) {
        const int64_t each = scheme == shared_counter ? 10'000 : 1'000'000;
        return 1e9 / static_cast<double>(each) *
               slowest_rank_seconds([&] { schemes.round(scheme, each * ranks, nothing); });
    });
    for (const int jobs : {0, ranks}) {
        report(jobs == 0 ? "An empty round, us" : "A round of one job a rank, us", 2, [&](int scheme) {
            constexpr int rounds = 1000;
            return 1e6 / rounds * slowest_rank_seconds([&] {
                       for (int round = 0; round < rounds; ++round) schemes.round(scheme, jobs, nothing);
                   });
        });
    }
}

/// Rank 0's block holds all the cost. Efficiency is the time of those jobs on one rank, over ranks x the round's time.
void report_efficiency(Schemes& schemes, int job_us, int work_ms) {
    const int64_t costly = int64_t{1000} * work_ms / job_us;
    const auto work = [&](int64_t job) {
        if (job < costly) burn(std::chrono::microseconds(job_us));
    };
    report(fmt::format("Efficiency, {} ms of {} us jobs on one rank", work_ms, job_us), 3, [&](int scheme) {
        const double alone = slowest_rank_seconds([&] {
            for (int64_t job = 0; rank == 0 && job < costly; ++job) work(job);
        });
        return alone / (ranks * slowest_rank_seconds([&] { schemes.round(scheme, costly * ranks, work); }));
    });
}

}  // namespace

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    {
        const bool apart = argc > 1;
        Schemes schemes(apart ? 1 : 0);
        if (rank == 0) {
            fmt::print("\n{:<54}    static   counter  stealing  (its range in {} runs)\n",
                       fmt::format("{} ranks on {}", ranks, apart ? argv[1] : "one node"), repetitions);
        }
        report_overheads(schemes);
        for (const int work_ms : {100, 5}) {
            for (const int job_us : {1, 10, 100}) report_efficiency(schemes, job_us, work_ms);
        }
    }
    MPI_Finalize();
}
