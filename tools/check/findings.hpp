// What `commtrail check` has found. Repeats of one fault at one source line are one finding.
#pragma once

#include <map>
#include <set>
#include <tuple>

#include "output/stream/calls.hpp"

namespace commtrail::checking {

/// In the order in which they are shown.
enum class Fault : uint8_t {
    gap,
    unfinished_call,
    collective_operation,
    collective_root,
    collective_size,
    collective_missing,
    unmatched_send,
    unmatched_receive,
    truncated_message,
    unfinished_request,
    leaked_communicator,
    leaked_window,
    leaked_file,
    early_arrival,
};
/// As the enumerator is spelt.
std::string_view fault_name(Fault fault);

struct Occurrence {
    WorldRank rank = WorldRank::none;  ///< None for a gap that concerns the whole run.
    CallAtSite call{};
    Ticks time{};
};

/// `rank 0 in MPI_Send at relax (solver.c:88)`, or as much of that as is known.
std::string occurrence_label(const Definitions& definitions, const Occurrence& occurrence);

struct Finding {
    Fault fault = Fault::gap;
    Occurrence first{};
    std::string what{};  ///< Of the first. It continues a sentence that `occurrence_label` begins.
    uint64_t count = 0;
    std::set<WorldRank> ranks{};
    std::vector<SiteId> other_sites{};  ///< The line of the first with other callers, in the order of time.
};

class Findings {
public:
    /// `describe()` gives `Finding::what`. Where the site is unknown, `subject` keeps different faults apart.
    template <typename Describe>
    void add(Fault fault, const Occurrence& occurrence, uint32_t subject, Describe describe) {
        const CallAtSite& call = occurrence.call;
        Finding& finding = findings_[{fault, call.region, call.site, call.site == SiteId::none ? subject : 0}];
        if (finding.count++ == 0 ||
            std::pair(occurrence.time, occurrence.rank) < std::pair(finding.first.time, finding.first.rank)) {
            finding.fault = fault;
            finding.first = occurrence;
            finding.what = describe();
        }
        if (occurrence.rank != WorldRank::none) finding.ranks.insert(occurrence.rank);
    }
    /// By fault, and then by time.
    std::vector<Finding> sorted(const Definitions& definitions) const;

private:
    std::map<std::tuple<Fault, RegionId, SiteId, uint32_t>, Finding> findings_;
};

struct CheckResult {
    std::vector<Finding> findings;
    std::vector<std::string> notes;  ///< The trace's flaws, and what could not be checked.
    uint64_t messages = 0;
    uint64_t collectives = 0;
};

}  // namespace commtrail::checking
