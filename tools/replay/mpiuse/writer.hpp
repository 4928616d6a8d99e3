// Writes a joined SWIFT mpiuse log.
#pragma once

#include <functional>

#include "output/definitions.hpp"
#include "tools/replay/mpiuse/rows.hpp"

namespace commtrail::mpiuse {

using Sink = std::function<void(std::string_view)>;

class Writer {
public:
    /// Ticks are nanoseconds. Each communicator of `definitions` is a subtype.
    Writer(Sink output, const Definitions& definitions);
    /// Takes the subtype's word from `comm`. The rows of one rank come together, in the order of time.
    void write(const Row& row, CommId comm);

private:
    Sink output_;
    Table<CommId, std::string> subtypes_;
    WorldRank rank_ = WorldRank::none;
    uint64_t outstanding_ = 0;
    std::string line_;
};

}  // namespace commtrail::mpiuse
