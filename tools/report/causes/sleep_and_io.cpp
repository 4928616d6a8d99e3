// Sleep, and file I/O outside MPI.
#include "tools/report/causes/inquiry.hpp"

namespace commtrail::report {

using namespace analysis;

void find_sleep_and_io(Inquiry& inquiry) {
    for (const Activity activity : {Activity::sleep, Activity::io}) {
        const bool sleeps = activity == Activity::sleep;
        std::map<uint64_t, Suspect> suspects = inquiry.suspects_by_place([&](const Row& row, FunctionTimes& functions) {
            inquiry.activities.for_each_sample(row, [&](Activity its, const SampleSum& sum) {
                if (its == activity) functions.add(sum);
            });
            return inquiry.activities.in_stretch(row)[activity];
        });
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
