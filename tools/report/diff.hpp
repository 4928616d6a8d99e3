// What changed between runs.
#pragma once

#include "tools/analysis/totals/summary.hpp"
#include "tools/report/sheet.hpp"

namespace commtrail::report {

/// What a comparison needs of one run. It holds copies, so that the traces need not be open together.
struct Snapshot {
    /// Where the run spends time. Ids differ between traces, so this goes by names.
    struct Item {
        std::string kind;  ///< `mpi`, `computation` (before the call), `region` or `function`.
        std::string function;
        std::string site{};
        std::string file{};
        std::string callers{};  ///< The functions of the path, without their lines.
        std::string path{};
        std::string site_text{};
        std::vector<uint32_t> lines{};  ///< Of the path, the outermost first.
        double seconds = 0;
        double waiting = 0;
        uint64_t calls = 0;
        Bytes bytes{};
    };

    Snapshot(const analysis::Analysis& analysis, std::string trace_path);

    std::string path;
    uint64_t ranks = 0;
    bool has_totals = false;   ///< The oldest events were dropped, so the waiting of the whole run is unknown.
    bool lacks_start = false;  ///< So is its length.
    double run_seconds = 0;
    analysis::Efficiency efficiency;
    double computation = 0;
    double mpi = 0;
    double waiting = 0;
    std::vector<Item> sites;
    std::vector<Item> regions;
    std::vector<Item> functions;
    std::map<std::string, double> call_paths;  ///< The time of each node of the call tree, without its children.
};

/// Takes two runs or more. The changes are those from the first to the last.
std::vector<Sheet> compare(const std::vector<Snapshot>& runs);

}  // namespace commtrail::report
