// What changed between two runs.
#pragma once

#include "tools/analysis/summary.hpp"
#include "tools/report/sheet.hpp"

namespace commtrail::report {

/// What a comparison needs of one run. It holds copies, so that the two traces need not be open together.
struct Snapshot {
    /// Where the run spends time. Ids differ between traces, so this goes by names.
    struct Item {
        std::string kind;  ///< `mpi`, `computation` (before the call) or `region`.
        std::string function;
        std::string site{};
        std::string file{};
        std::string caller{};
        uint32_t line = 0;
        double seconds = 0;
        double waiting = 0;
        uint64_t calls = 0;
        Bytes bytes{};
    };

    Snapshot(const analysis::Analysis& analysis, std::string trace_path);

    std::string path;
    uint64_t ranks = 0;
    double run_seconds = 0;
    double efficiency = 0;
    double computation = 0;
    double mpi = 0;
    double waiting = 0;
    std::vector<Item> sites;
    std::vector<Item> regions;
};

std::vector<Sheet> compare(const Snapshot& before, const Snapshot& after);

}  // namespace commtrail::report
