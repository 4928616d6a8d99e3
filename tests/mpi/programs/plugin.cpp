// A C++ plugin for a C program. Two builds of it differ only in the line of their call.
#include <mpi.h>

#include <stdexcept>
#include <string>

namespace {

[[gnu::noinline]] void fail() {
    const std::string needs_unwinding(100, 'x');
#ifdef SECOND
    MPI_Barrier(MPI_COMM_WORLD);  // SITE second
#else
    MPI_Barrier(MPI_COMM_WORLD);  // SITE first
#endif
    throw std::runtime_error(needs_unwinding);
}

}  // namespace

extern "C" int work() {
    try {
        fail();
    } catch (const std::runtime_error&) {
        return 42;
    }
    return 0;
}
