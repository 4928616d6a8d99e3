#include "wrappers/preload/standard_error.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

namespace commtrail {
namespace {

struct stat original {};
int duplicate = -1;

bool is_original(int descriptor) {
    struct stat now {};
    return fstat(descriptor, &now) == 0 && now.st_dev == original.st_dev && now.st_ino == original.st_ino;
}

}  // namespace

void remember_standard_error() { fstat(STDERR_FILENO, &original); }

void duplicate_standard_error() {
    if (!is_original(STDERR_FILENO)) return;
    duplicate = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    // The launcher would wait for a daemon that kept it open.
    pthread_atfork(nullptr, nullptr, [] {
        if (is_original(duplicate)) close(duplicate);
        duplicate = -1;
    });
}

int standard_error() { return is_original(STDERR_FILENO) ? STDERR_FILENO : is_original(duplicate) ? duplicate : -1; }

}  // namespace commtrail
