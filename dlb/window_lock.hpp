// Lets one communicator at a time create a window on a machine.
//
// Open MPI before 5 names a window's shared file after the communicator's id, which disjoint communicators have in
// common. Two that create windows at once on one machine then fail, or use each other's memory.
#pragma once

#include "dlb/private_comm.hpp"

namespace commtrail::dlb {

class WindowLock {
public:
    /// Collective. One rank on each machine sets `for_machine`.
    WindowLock(PrivateComm& comm, bool for_machine);
    ~WindowLock() { release(); }
    WindowLock(const WindowLock&) = delete;
    WindowLock& operator=(const WindowLock&) = delete;

private:
    void release();

    int folder_ = -1;
};

}  // namespace commtrail::dlb
