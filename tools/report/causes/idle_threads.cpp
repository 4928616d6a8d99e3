// Stretches in which some threads of a rank work and its others have nothing to do.
#include "tools/report/causes/inquiry.hpp"

namespace commtrail::report {

using namespace analysis;

namespace {

/// What the threads of one rank do in one stretch.
struct ThreadWork {
    ThreadWork(const Inquiry& inquiry, const Row& row) {
        const Analysis& analysis = inquiry.analysis;
        const WorldRank rank = analysis.rank(row.location);
        workers = static_cast<double>(analysis.samples.resources[rank].workers);
        if (workers == 0) return;
        Ticks sampled;
        inquiry.activities.for_each_sample(row, [&](Activity activity, const SampleSum& sum) {
            if (activity == Activity::computation) sampled += sum.time;
            if (is_main_work(analysis, sum)) main += sum.time;
        });
        for (const SampleSum& sum : analysis.samples.of(row.id)) {
            if (sum.part == Part::other_thread) others += sum.time;
        }
        // More threads than CPUs would not make it faster.
        const double at_once = std::clamp(inquiry.cpus_of_its_own(rank), 1.0, workers + 1);
        idle =
            scaled(inquiry.activities.in_stretch(row)[Activity::computation],
                   std::max(0.0, sampled == Ticks{} || at_once == 1 ? 0 : 1 - ratio(main + others, sampled) / at_once));
    }

    static bool is_main_work(const Analysis& analysis, const SampleSum& sum) {
        return sum.part == Part::stretch && (sum.kind == SampleKind::running || sum.kind == SampleKind::in_kernel) &&
               !analysis.frames.is_idle_in_openmp(sum.site);
    }

    double workers = 0;
    Ticks main{};    ///< The work of the main thread.
    Ticks others{};  ///< That of all workers.
    Ticks idle{};    ///< The part of the stretch that the threads are idle, on average.
};

}  // namespace

void find_idle_threads(Inquiry& inquiry) {
    const Analysis& analysis = inquiry.analysis;
    std::map<uint64_t, Suspect> by_place = inquiry.suspects_by_place([&](const Row& row, FunctionTimes& functions) {
        const ThreadWork work(inquiry, row);
        if (work.idle == Ticks{}) return Ticks{};
        // The function is the one that the busier side runs longer.
        const double sign = scaled(work.main, work.workers) >= work.others ? 1 : -1;
        for (const SampleSum& sum : analysis.samples.of(row.id)) {
            if (sum.part == Part::other_thread) functions.add(sum, -sign / work.workers);
            if (ThreadWork::is_main_work(analysis, sum)) functions.add(sum, sign);
        }
        return work.idle;
    });
    for (const Suspect* suspect : Inquiry::largest(by_place)) {
        const Leaders ranks = leaders_of(suspect->times);
        Finding finding = inquiry.start("idle_threads", *suspect);
        finding.sentences = {
            fmt::format("The {} threads of {}{} are idle {} of their time, while not all of them compute {}.",
                        analysis.samples.resources[ranks.first].workers + 1, ranks.ranks.size() == 1 ? "" : "each of ",
                        ranks_label(ranks.ranks), percent_label(finding.share), inquiry.place_of(*suspect))};
        inquiry.conclude(std::move(finding), *suspect, "With that work shared by all threads");
    }
}

}  // namespace commtrail::report
