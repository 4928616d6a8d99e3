// What `commtrail check` has found. Repeats of one fault at one source line are one finding.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <set>
#include <tuple>

#include "output/stream/calls.hpp"

namespace commtrail::checking {

/// In the order in which they are shown: the errors, and then the warnings.
enum class Fault : uint8_t {
    invalid_argument,
    gap,
    unfinished_call,
    collective_operation,
    collective_root,
    collective_size,
    collective_operator,
    collective_missing,
    type_mismatch,
    unmatched_send,
    unmatched_receive,
    truncated_message,
    buffer_overlap,
    unsafe_send,
    unsafe_collective,
    rma_epoch,
    rma_range,
    rma_size,
    unfinished_request,
    loose_type,
    short_rma,
    message_race,
    leaked_communicator,
    leaked_window,
    leaked_file,
    early_arrival,
};
constexpr bool is_warning(Fault fault) { return fault >= Fault::loose_type; }

/// As the enumerators are spelt.
inline constexpr std::array<std::string_view, raw(Fault::early_arrival) + 1> fault_names{
    "invalid_argument",    "gap",
    "unfinished_call",     "collective_operation",
    "collective_root",     "collective_size",
    "collective_operator", "collective_missing",
    "type_mismatch",       "unmatched_send",
    "unmatched_receive",   "truncated_message",
    "buffer_overlap",      "unsafe_send",
    "unsafe_collective",   "rma_epoch",
    "rma_range",           "rma_size",
    "unfinished_request",  "loose_type",
    "short_rma",           "message_race",
    "leaked_communicator", "leaked_window",
    "leaked_file",         "early_arrival"};
constexpr std::string_view fault_name(Fault fault) { return fault_names.at(raw(fault)); }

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
    std::vector<SiteId> other_sites{};   ///< The line of the first with other callers, in the order of time.
    std::vector<Occurrence> partners{};  ///< The other calls that `what` names.
};

class Findings {
public:
    /// `describe()` gives `Finding::what`. Where the site is unknown, `subject` keeps different faults apart.
    template <typename Describe>
    void add(Fault fault, const Occurrence& occurrence, uint32_t subject, Describe describe,
             std::span<const Occurrence> partners = {}) {
        const CallAtSite& call = occurrence.call;
        Finding& finding = findings_[{fault, call.region, call.site, call.site == SiteId::none ? subject : 0}];
        if (finding.count++ == 0 ||
            std::pair(occurrence.time, occurrence.rank) < std::pair(finding.first.time, finding.first.rank)) {
            finding.fault = fault;
            finding.first = occurrence;
            finding.what = describe();
            finding.partners.assign(partners.begin(), partners.end());
        }
        if (occurrence.rank != WorldRank::none) finding.ranks.insert(occurrence.rank);
    }
    /// For a fault between two calls.
    template <typename Describe>
    void add(Fault fault, const Occurrence& occurrence, uint32_t subject, Describe describe,
             const Occurrence& partner) {
        add(fault, occurrence, subject, describe, std::span(&partner, 1));
    }
    /// Those that `is_wanted` accepts, by fault and then by time. It sees each call path apart.
    std::vector<Finding> sorted(const Definitions& definitions,
                                const std::function<bool(const Finding&)>& is_wanted) const;

private:
    std::map<std::tuple<Fault, RegionId, SiteId, uint32_t>, Finding> findings_;
};

struct CheckResult {
    std::vector<Finding> findings;
    std::vector<std::string> notes;  ///< The trace's flaws, and what could not be checked.
    uint64_t messages = 0;
    uint64_t collectives = 0;
    uint64_t suppressed = 0;  ///< Findings that the user has asked to leave out.

    size_t errors() const;
};

}  // namespace commtrail::checking
