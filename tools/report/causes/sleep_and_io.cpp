// Sleep, and file I/O outside MPI.
#include "tools/report/causes/inquiry.hpp"

namespace commtrail::report {

using namespace analysis;

namespace {

std::map<uint64_t, Suspect> suspects_of(const Inquiry& inquiry, Activity activity) {
    std::map<uint64_t, Suspect> by_place;
    for (const Inquiry::Rows rows : inquiry.contexts) {
        FunctionTimes functions(inquiry.analysis.frames);
        Ticks time;
        for (const Row* row : rows) {
            time += inquiry.activities.in_stretch(*row)[activity];
            inquiry.activities.for_each_sample(*row, [&](Activity its, const SampleSum& sum) {
                if (its == activity) functions.add(sum);
            });
        }
        if (time == Ticks{}) continue;
        const SiteId function = functions.main_function().frame;
        Suspect& suspect = by_place[inquiry.place_key(function, rows[0]->context)];
        suspect.add_part(rows[0]->context, function, time);
        for (const Row* row : rows) {
            const Ticks own = inquiry.activities.in_stretch(*row)[activity];
            suspect.times[inquiry.analysis.rank(row->location)] += own;
            suspect.changes[row->id].stretch = 1 - ratio(own, row->stretch);
        }
    }
    return by_place;
}

}  // namespace

void find_sleep_and_io(Inquiry& inquiry) {
    for (const Activity activity : {Activity::sleep, Activity::io}) {
        const bool sleeps = activity == Activity::sleep;
        std::map<uint64_t, Suspect> suspects = suspects_of(inquiry, activity);
        for (const Suspect* suspect : Inquiry::largest(suspects)) {
            const Leaders ranks = leaders_of(suspect->times);
            Finding finding = inquiry.start(activity_key(activity), *suspect);
            finding.sentences = {fmt::format("{} {}{} {}.", ranks_do(ranks.ranks, sleeps ? "sleep" : "spend"),
                                             inquiry.cost(ranks), sleeps ? "" : " on file I/O",
                                             inquiry.place_of(*suspect))};
            inquiry.conclude(std::move(finding), *suspect, sleeps ? "Without that sleep" : "Without that I/O");
        }
    }
}

}  // namespace commtrail::report
