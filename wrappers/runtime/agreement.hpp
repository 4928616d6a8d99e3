// How the ranks of a job come to share one run and one trace folder.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "commset/uuid.hpp"

namespace commtrail {

class MpiTeam;

struct Agreement {
    Uuid run{};
    Uuid job{};
    std::string folder{};
    bool clocks_differ = false;
    Uuid link{};                 ///< Of the intercommunicator to a traced parent.
    bool lacks_io_root = false;  ///< The first rank cannot reach the trace folder, but another may.
    int io_root = 0;             ///< The rank that has claimed the trace folder, and will finish it.
    bool packs = false;
    bool has_collectors = false;
    uint32_t collectors = 0;
    bool is_claimed = false;
};

/// All ranks of MPI_COMM_WORLD. It ends the job if some are not traced, as `agree` does.
std::unique_ptr<MpiTeam> join_team();
/// Collective. `run` is that of a session which has started earlier.
Agreement agree(MpiTeam& world, bool is_spawned, const std::optional<Uuid>& run);
/// For a session, which starts without any exchange. The ranks meet in the file system.
Agreement take_rank_slot(int rank, int size);
/// The `NAME=VALUE` words that make a spawned job join this trace, over the intercommunicator `link`.
std::vector<std::string> environment_of_child(const Uuid& link);

}  // namespace commtrail
