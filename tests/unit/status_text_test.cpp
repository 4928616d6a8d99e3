#include <gtest/gtest.h>

#include "tools/status/status.hpp"

namespace commtrail {
namespace {

std::string line_in(const char* file, int32_t line) { return std::string(file) + ":" + std::to_string(line); }

/// Each rank receives from the next at one line, which it has reached through one of so many callers.
Status receiving_through(int32_t callers) {
    Status status;
    for (int32_t rank = 0; rank < 4096; ++rank) {
        status.threads.push_back(
            {.rank = rank,
             .activity = Activity::in_call,
             .call = "MPI_Recv",
             .site = "a.c:1",
             .peer = (rank + 1) % 4096,
             .tag = 0,
             .path = {{"get", "a.c:1"}, {"step" + std::to_string(rank * callers / 4096), "a.c:2"}}});
    }
    return status;
}

TEST(StatusText, RanksAtOneLineAreToldApartByTheirCallersIfThatFits) {
    EXPECT_EQ(status_text(receiving_through(2)),
              "  ranks 0-2047: in MPI_Recv (peer rank+1) at get (a.c:1) for 0.00 s\n"
              "      called from step0 (a.c:2)\n"
              "  ranks 2048-4095: in MPI_Recv (peer rank+1) at get (a.c:1) for 0.00 s\n"
              "      called from step1 (a.c:2)\n");
    EXPECT_EQ(status_text(receiving_through(100)),
              "  ranks 0-4095: in MPI_Recv (peer rank+1) at get (a.c:1) for 0.00 s\n"
              "      called from various callers\n");
}

TEST(StatusText, RanksThatComputeInTheSameFunctionsShareALine) {
    Status status;
    for (int32_t rank = 0; rank < 3; ++rank) {
        status.threads.push_back({.rank = rank,
                                  .activity = Activity::outside_mpi,
                                  .doing = Doing::computing,
                                  .stack = {{"relax", line_in("a.c", 10 + rank)}, {"main", "a.c:2"}}});
    }
    EXPECT_EQ(status_text(status), "  ranks 0-2: outside MPI\n      computing, at relax <- main (a.c:2)\n");
}

TEST(StatusText, ARecursionIsCountedAndALongPathLosesItsMiddle) {
    CallPath path(100, {"down", ""});
    for (int32_t i = 0; i < 20; ++i) path.push_back({"f" + std::to_string(i), ""});
    EXPECT_EQ(
        path_paragraph("at", path),
        "      at down 100 times <- f0 <- f1 <- f2 <- f3 <- f4 <- f5 <- f6 <- f7 <- 9 more <- f17 <- f18 <- f19\n");
}

}  // namespace
}  // namespace commtrail
