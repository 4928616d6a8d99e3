// Writes a joined SWIFT mpiuse log.
#pragma once

#include "output/base/output.hpp"
#include "output/model/definitions.hpp"
#include "output/mpiuse/rows.hpp"

namespace commtrail::mpiuse {

class Writer {
public:
    /// Ticks are nanoseconds. Each communicator of `definitions` is a subtype.
    Writer(Output& output, const Definitions& definitions);
    /// Takes the subtype's word from `comm`. The rows of one rank come together, in the order of time.
    void write(const Row& row, CommId comm);

private:
    Output& output_;
    Table<CommId, std::string> subtypes_;
    WorldRank rank_ = WorldRank::none;
    uint64_t outstanding_ = 0;
};

}  // namespace commtrail::mpiuse
