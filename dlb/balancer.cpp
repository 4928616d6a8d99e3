#include "dlb/balancer.hpp"

#include "dlb/overlap.hpp"

namespace commtrail::dlb {

Balancer::Balancer(MPI_Comm comm, const commtrail_dlb_options& options, bool valid_arguments)
    : comm_(comm),
      transport_(comm_, agree_on(options, valid_arguments)),
      protocol_(transport_, options.seed, options.deterministic) {}

int Balancer::agree_on(const commtrail_dlb_options& options, bool valid_arguments) {
    const Word hash = hash_of(std::array<Word, 3>{static_cast<Word>(options.seed), options.deterministic != 0,
                                                  static_cast<Word>(options.ranks_per_node)});
    std::array<Word, 2> sums{!valid_arguments || options.ranks_per_node < 0, hash};
    comm_.sum_over_ranks(sums);
    const auto [invalid, hashes] = sums;
    if (invalid != 0 || hashes != hash * comm_.size()) {
        comm_.close();
        throw Failure{invalid != 0 ? COMMTRAIL_DLB_BAD_ARGUMENT : COMMTRAIL_DLB_MISMATCH};
    }
    // The deterministic mode must give the same result wherever the ranks are placed.
    return options.deterministic != 0 ? 1 : options.ranks_per_node;
}

void Balancer::close() {
    protocol_.leave();
    transport_.close();
    comm_.close();
}

void Balancer::setup_blocks(int64_t jobs) { start({blocks, jobs >= 0, static_cast<Word>(jobs), own_share(jobs)}); }

void Balancer::setup_range(int64_t begin, int64_t end) {
    start({ranges, 0 <= begin && begin <= end, 0, {static_cast<Word>(begin), static_cast<Word>(end)}});
}

void Balancer::setup_colours(int64_t count, const int64_t* counts) {
    bool valid = count == 0 || (count > 0 && counts != nullptr);
    std::vector<Word> ends;
    int64_t jobs = 0;
    for (int64_t colour = 0; valid && colour < count; ++colour) {
        valid = counts[colour] >= 0 && !__builtin_add_overflow(jobs, counts[colour], &jobs);
        ends.push_back(jobs);
    }
    const Word hash = hash_of(ends);
    start({colours, valid, hash, own_share(jobs), Numbering::coloured(std::move(ends))});
}

void Balancer::setup_round_robin(int64_t jobs) {
    start(
        {round_robin, jobs >= 0, static_cast<Word>(jobs), own_share(jobs), Numbering::round_robin(jobs, comm_.size())});
}

// One reduction checks the arguments and counts the jobs. It is also the barrier between two rounds.
void Balancer::start(Plan plan) {
    const bool left_early = protocol_.owes_turns();
    protocol_.leave();
    transport_.settle();

    const Word hash = hash_of(std::array<Word, 2>{plan.kind, plan.arguments});
    std::array<Word, 5> sums{!plan.valid, hash, protocol_.statistics().jobs(), plan.own.size(), left_early};
    comm_.sum_over_ranks(sums);
    const auto [invalid, hashes, handed_out, jobs, ranks_left_early] = sums;
    protocol_.resume(jobs_ - handed_out);
    require(invalid == 0, COMMTRAIL_DLB_BAD_ARGUMENT);
    require(hashes == hash * comm_.size(), COMMTRAIL_DLB_MISMATCH);
    require(handed_out == jobs_ && ranks_left_early == 0, COMMTRAIL_DLB_UNFINISHED);
    require(plan.kind != ranges || !ranges_overlap(comm_, plan.own), COMMTRAIL_DLB_OVERLAP);

    jobs_ = jobs;
    has_round_ = true;
    protocol_.start(std::move(plan.numbering), plan.own, jobs);
}

const Numbering& Balancer::numbering() const {
    require(has_round_, COMMTRAIL_DLB_NO_ROUND);
    return protocol_.numbering();
}

commtrail_dlb_stats Balancer::stats() const {
    require(has_round_, COMMTRAIL_DLB_NO_ROUND);
    return protocol_.statistics().stats(MpiTransport::now());
}

}  // namespace commtrail::dlb
