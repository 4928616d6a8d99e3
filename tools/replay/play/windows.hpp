// Performs the trace's one-sided operations and their synchronisation.
#pragma once

#include "tools/replay/play/communicators.hpp"

namespace commtrail::replay {

/// A trace has no displacements, so every operation goes to the start of its target's window. Where operations
/// meet there or at their origin, MPI leaves the values undefined; nothing reads them.
class Windows {
public:
    using BlockSizesReader = Spool<event::BlockSizes>::Reader;

    Windows(const Needs& needs, const Communicators& comms, SizeScale scale);
    void perform(Request& request, BlockSizesReader& block_sizes);
    /// Collective. Frees those that the recording never freed, at which MPI_Finalize can crash.
    void close();

private:
    struct Entry {
        MPI_Win handle = MPI_WIN_NULL;
        void* own_memory = nullptr;  ///< Of MPI_Win_create.
        // These stay in use until an epoch ends.
        std::vector<std::byte> origin;
        std::vector<std::byte> result;
    };

    void create(const Step& step, Entry& window);
    void transfer(Request& request, Entry& window) const;
    static void open_epoch(const Step& step, MPI_Win window, BlockSizesReader& block_sizes);

    const Needs& needs_;
    const Communicators& comms_;
    SizeScale scale_;
    std::vector<Entry> windows_;
};

}  // namespace commtrail::replay
