#include "dlb/window_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <random>
#include <utility>

namespace commtrail::dlb {
namespace {

#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 5
constexpr bool windows_can_collide = true;
#else
constexpr bool windows_can_collide = false;
#endif

}  // namespace

// The lock is on the launcher's folder for this job and machine. Waiting for it while other machines' locks are held
// could deadlock, so if one is taken, all ranks release theirs and try again.
WindowLock::WindowLock(PrivateComm& comm, bool for_machine) {
    if (!windows_can_collide) return;
    const char* folder = for_machine ? std::getenv("PMIX_SERVER_TMPDIR") : nullptr;
    std::minstd_rand random(getpid());
    for (unsigned longest_pause_us = 1000;; longest_pause_us = std::min(2 * longest_pause_us, 200'000U)) {
        if (folder != nullptr) folder_ = open(folder, O_RDONLY | O_CLOEXEC);
        Word taken = folder_ >= 0 && flock(folder_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK ? 1 : 0;
        comm.sum_over_ranks({&taken, 1});
        if (taken == 0) return;
        release();
        if (for_machine) usleep(random() % longest_pause_us);
    }
}

void WindowLock::release() {
    if (folder_ >= 0) close(std::exchange(folder_, -1));
}

}  // namespace commtrail::dlb
