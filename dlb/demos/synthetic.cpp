// Jobs that only burn time, with skewed and with heavy-tailed costs.
#include <array>
#include <cmath>

#include "dlb/demos/demos.hpp"
#include "dlb/numbering.hpp"
#include "tools/cli/command.hpp"

namespace commtrail::demo {
namespace {

constexpr int64_t default_jobs = 2000;
constexpr double mean_steps = 50'000;

uint64_t burn(uint64_t state, double steps, Balancer& balancer) {
    constexpr int64_t steps_per_poll = 50'000;
    for (auto left = static_cast<int64_t>(steps); left > 0; left -= steps_per_poll) {
        for (int64_t step = std::min(left, steps_per_poll); step > 0; --step) state = (state ^ state >> 29) * 3 + 1;
        balancer.poll();
    }
    return state;
}

/// Falls with the cube of the job's number, and has mean 1.
double skewed_cost(int64_t job, int64_t jobs) {
    return 4 * std::pow(1 - static_cast<double>(job) / static_cast<double>(jobs), 3);
}

/// Pareto with shape 1.1, cut off where one job would be an eighth of all the work.
double heavy_tailed_cost(int64_t job, int64_t jobs, int64_t seed) {
    const uint64_t bits = dlb::hash_of(std::array{static_cast<uint64_t>(job), static_cast<uint64_t>(seed)});
    const double uniform = std::ldexp(static_cast<double>((bits >> 11) + 1), -53);
    return std::min(0.2 * std::pow(uniform, -1 / 1.1), static_cast<double>(jobs) / 8);
}

}  // namespace

int synthetic(const Settings& settings) {
    if (!settings.picture.empty()) throw Refusal("the synthetic demo writes no picture: leave --output out");
    const int64_t jobs = settings.jobs.value_or(default_jobs);
    Balancer balancer(MPI_COMM_WORLD, settings.balancer);
    const auto skewed = [&](int64_t job) { return burn(job, mean_steps * skewed_cost(job, jobs), balancer); };
    const auto heavy_tailed = [&](int64_t job) {
        return burn(job, mean_steps * heavy_tailed_cost(job, jobs, settings.balancer.seed), balancer);
    };
    const bool correct = compare({"Skewed costs", jobs, skewed}, balancer).correct &&
                         compare({"Heavy-tailed costs", jobs, heavy_tailed}, balancer).correct;
    return correct ? cli::exit_success : cli::exit_finding;
}

}  // namespace commtrail::demo
