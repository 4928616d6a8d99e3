#include "dlb/demos/workload.hpp"

#include <commtrail/annotate.h>
#include <fmt/format.h>

#include "dlb/numbering.hpp"

namespace commtrail::demo {
namespace {

/// What became of a job, summed over all ranks.
struct Outcome {
    uint64_t times_done = 0;
    uint64_t result = 0;
    uint64_t rank = 0;
};

class Run {
public:
    /// `loop` calls its argument for each job of this rank.
    template <typename Loop>
    Run(const char* name, const Workload& workload, Loop loop) : outcomes(workload.jobs) {
        const auto rank = static_cast<uint64_t>(world_rank());
        const ScopedRegion region(name);
        MPI_Barrier(MPI_COMM_WORLD);
        const double start = MPI_Wtime();
        loop([&](int64_t job) {
            const double before = MPI_Wtime();
            outcomes[job] = {outcomes[job].times_done + 1, workload.work(job), rank};
            working_seconds_ += MPI_Wtime() - before;
        });
        seconds = MPI_Wtime() - start;

        MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        MPI_Allreduce(MPI_IN_PLACE, &working_seconds_, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        const auto words = static_cast<int>(outcomes.size() * sizeof(Outcome) / sizeof(uint64_t));
        MPI_Reduce(rank == 0 ? MPI_IN_PLACE : outcomes.data(), rank == 0 ? outcomes.data() : nullptr, words,
                   MPI_UINT64_T, MPI_SUM, 0, MPI_COMM_WORLD);
    }

    double efficiency() const { return seconds > 0 ? working_seconds_ / (seconds * world_size()) : 1; }

    std::vector<Outcome> outcomes;
    double seconds = 0;

private:
    double working_seconds_ = 0;
};

bool agree(const Run& fixed, const Run& stolen) {
    for (size_t job = 0; job < fixed.outcomes.size(); ++job) {
        const Outcome& outcome = stolen.outcomes[job];
        if (outcome.times_done == 1 && outcome.result == fixed.outcomes[job].result) continue;
        fmt::print("WRONG: job {} was done {} times and gave {}, against {} with the static split.\n", job,
                   outcome.times_done, outcome.result, fixed.outcomes[job].result);
        return false;
    }
    fmt::print("Checked: every job was done once, with the same result both ways.\n\n");
    return true;
}

}  // namespace

int world_rank() {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

int world_size() {
    int size = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    return size;
}

Comparison compare(const Workload& workload, Balancer& balancer) {
    const Run fixed("static split", workload, [&](auto do_job) {
        const dlb::Range share = dlb::share_of(workload.jobs, world_rank(), world_size());
        const ScopedRegion region("static work");
        for (dlb::Word job = share.front; job < share.back; ++job) do_job(static_cast<int64_t>(job));
    });
    const Run stolen("work stealing", workload, [&](auto do_job) {
        for (const int64_t job : balancer.round(workload.jobs)) do_job(job);
    });

    Comparison comparison;
    if (world_rank() == 0) {
        fmt::print("{}: {} jobs on {} rank{}\n", workload.title, workload.jobs, world_size(),
                   world_size() == 1 ? "" : "s");
        fmt::print("  static split   {:8.3f} s   efficiency {:.2f}\n", fixed.seconds, fixed.efficiency());
        fmt::print("  work stealing  {:8.3f} s   efficiency {:.2f}   speed-up {:.2f}\n\n", stolen.seconds,
                   stolen.efficiency(), stolen.seconds > 0 ? fixed.seconds / stolen.seconds : 1);
    }
    balancer.print_stats();
    if (world_rank() == 0) {
        comparison.correct = agree(fixed, stolen);
        for (const Outcome& outcome : stolen.outcomes) comparison.rank_of_job.push_back(static_cast<int>(outcome.rank));
    }
    MPI_Bcast(&comparison.correct, 1, MPI_C_BOOL, 0, MPI_COMM_WORLD);
    return comparison;
}

}  // namespace commtrail::demo
