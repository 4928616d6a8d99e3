// Lets one communicator at a time create a window on a machine.
//
// Open MPI before 5 names a window's shared file after the communicator's id, which disjoint communicators have in
// common. Two that create windows at once on one machine then fail, or use each other's memory.
#pragma once

#include "dlb/communicator.hpp"

namespace commtrail::dlb {

class WindowTurn {
public:
    /// Collective. One rank on each machine sets `for_machine`.
    WindowTurn(Communicator& comm, bool for_machine);
    ~WindowTurn() { release(); }
    WindowTurn(const WindowTurn&) = delete;
    WindowTurn& operator=(const WindowTurn&) = delete;

private:
    void release();

    int folder_ = -1;
};

}  // namespace commtrail::dlb
