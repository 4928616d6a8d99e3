// Jobs too large to run here.
//
//     cluster-simulation merge ROWS COLUMNS            times the merge of definitions, all ranks' work on one core
//     cluster-simulation journals ROWS COLUMNS DIR     writes the journals of a job that has died
#include <sys/resource.h>

#include <chrono>

#include "output/base/error.hpp"
#include "output/merge/merge_node.hpp"
#include "output/team/team.hpp"
#include "tests/unit/synthetic_job.hpp"

namespace commtrail {
namespace {

/// Makes the calls that MPI_Finalize makes, with the same encoded messages.
void merge(const SyntheticJob& job) {
    const auto began = std::chrono::steady_clock::now();
    const int size = job.size();
    std::vector<MergeNode> nodes(static_cast<size_t>(size));
    for (int rank = size; rank-- > 0;) {
        nodes[rank].absorb(job.definitions(rank));
        for (const int child : children_in_tree(rank, size)) nodes[rank].absorb(nodes[child].offer());
    }
    const Definitions& merged = nodes[0].keep();
    for (int rank = 0; rank < size; ++rank) {
        size_t place = 0;
        for (const int child : children_in_tree(rank, size)) nodes[child].settle(nodes[rank].answer(place++));
        const CommId last_column = nodes[rank].own_ids()(CommId{5});
        if (merged.world_rank(last_column, WorldRank{rank}, Rank{rank / job.columns}) != WorldRank{rank})
            throw Error("rank {} was given a wrong id", rank);
    }
    if (merged.comms.size() != job.comm_count()) throw Error("the merge has {} communicators", merged.comms.size());
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    fmt::print("merge of {} simulated ranks, {} communicators: {:.2f} s, {} MiB\n", size, merged.comms.size(),
               std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count(), usage.ru_maxrss / 1024);
}

}  // namespace
}  // namespace commtrail

int main(int argc, char** argv) {
    using namespace commtrail;
    const std::vector<std::string> words(argv + 1, argv + argc);
    const SyntheticJob job{std::stoi(words.at(1)), std::stoi(words.at(2))};
    if (words[0] == "merge") {
        merge(job);
        return 0;
    }
    const TraceFolder folder(words.at(3));
    folder.claim(job.run);
    for (int32_t rank = 0; rank < job.size(); ++rank) job.write_journal(folder, rank, 2000);
}
