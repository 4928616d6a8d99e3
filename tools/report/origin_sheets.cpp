// Where the waiting begins.
#include "tools/report/report.hpp"

namespace commtrail::report {

using namespace analysis;

namespace {

struct Origin {
    const Row* row = nullptr;  ///< Null for the waiting whose origin was not found.
    bool in_call = false;
    Ticks time{};
    Ticks direct{};
};

/// Compares a stretch on one rank with the same stretch on the others.
class Stretches {
public:
    explicit Stretches(const Report& report) : activities_(report.activities) {
        for (const Row* row : report.analysis.all_rows) {
            if (!report.analysis.samples.of(row->id).empty()) sums_[row->context];
        }
        for (const Row* row : report.analysis.all_rows) {
            if (!sums_.contains(row->context)) continue;
            sums_[row->context].first += activities_.in_stretch(*row);
            ++sums_[row->context].second;
        }
    }

    /// The one with the most time above the mean of the others.
    Activity longer_activity(const Row& row) const {
        const auto found = sums_.find(row.context);
        if (found == sums_.end()) return Activity::computation;
        const ActivityTimes own = activities_.in_stretch(row);
        const auto excess = [&](Activity activity) {
            const Ticks others = found->second.first[activity] - own[activity];
            const Ticks mean{others.value / std::max<uint64_t>(found->second.second - 1, 1)};
            return std::pair(without(own[activity], mean), own[activity]);
        };
        return *std::max_element(all_activities.begin(), all_activities.end(),
                                 [&](Activity a, Activity b) { return excess(a) < excess(b); });
    }

private:
    const Activities& activities_;
    tsl::robin_map<ContextId, std::pair<ActivityTimes, uint64_t>> sums_;  ///< With the number of rows.
};

std::vector<Origin> origins_of(const Report& report) {
    const Analysis& analysis = report.analysis;
    std::vector<Origin> origins;
    Ticks left;
    for (const WaitCause& cause : analysis.waits.causes) left += cause.time;
    for (const bool in_call : {false, true}) {
        for (const auto& [row, charge] : in_call ? analysis.charges.of_calls : analysis.charges.of_stretches) {
            if (charge.time > Ticks{}) origins.push_back({&analysis.profile[row], in_call, charge.time, charge.direct});
            left = without(left, charge.time);
        }
    }
    std::stable_sort(origins.begin(), origins.end(), [](auto& a, auto& b) { return a.row->id < b.row->id; });
    if (left > Ticks{}) origins.push_back({.time = left});
    return costliest_first(std::move(origins), &Origin::time);
}

}  // namespace

void add_origin_sheets(Report& report) {
    const Analysis& analysis = report.analysis;
    using Each = const Origin&;
    const auto context = [](Each origin) { return origin.row == nullptr ? ContextId::none : origin.row->context; };
    const auto activity = [&report, stretches = std::make_shared<Stretches>(report)](Each origin) {
        if (origin.row == nullptr) return "unknown";
        if (!origin.in_call) return activity_key(stretches->longer_activity(*origin.row));
        if (report.activities.stalled(*origin.row) * 2 > report.activities.beyond_waiting(*origin.row))
            return activity_key(Activity::descheduled);
        return is_io(origin.row->kind) ? activity_key(Activity::io) : "mpi";
    };
    const auto text = [&](Each origin) -> std::string {
        if (origin.row == nullptr) return "unexplained";
        return origin.in_call ? "in " + call_name(analysis, origin.row->context)
                              : stretch_name(analysis, origin.row->context);
    };
    report.sheets.push_back(
        SheetOf(report.clock, "origins", "Where the waiting begins", origins_of(report))
            .column("seconds", "Waiting", &Origin::time)
            .column("direct_seconds", "Direct", &Origin::direct)
            .column("propagated_seconds", "Passed on", [](Each origin) { return origin.time - origin.direct; })
            .column("rank", "Rank",
                    [&](Each origin) {
                        return origin.row == nullptr ? WorldRank::none : analysis.rank(origin.row->location);
                    })
            .column("activity", "Activity", activity)
            .column("text", "Where", text)
            .column("function", "", [&, context](Each origin) { return function_name(analysis, context(origin)); })
            .column("site", "", [&, context](Each origin) { return site_name(analysis, context(origin)); })
            .column("path", "", [&, context](Each origin) { return path_name(analysis, context(origin)); })
            .done());
}

}  // namespace commtrail::report
