// Efficiency and waiting.
#include "output/base/labels.hpp"
#include "tools/report/report.hpp"

namespace commtrail::report {

using namespace analysis;

namespace {

Sheet efficiency_sheet(const Report& report) {
    const auto share = [](auto get) { return [get](const Efficiency& all) { return Share{std::invoke(get, all)}; }; };
    return SheetOf<Efficiency>::record(report.clock, "efficiency", "Efficiency", report.efficiency)
        .column("run_seconds", "Run time", &Efficiency::run_time)
        .column("ideal_seconds", "On an ideal network", &Efficiency::ideal_run_time)
        .column("parallel", "Parallel efficiency", share(&Efficiency::parallel))
        .column("load_balance", "= load balance", share(&Efficiency::load_balance))
        .column("serialisation", "x serialisation", share(&Efficiency::serialisation))
        .column("transfer", "x transfer", share(&Efficiency::transfer))
        .column("mean_computation_seconds", "Mean time outside MPI", &Efficiency::mean_computation)
        .column("max_computation_seconds", "Most time outside MPI", &Efficiency::most_computation)
        .column("max_computation_rank", "Busiest rank", &Efficiency::busiest)
        .done();
}

Sheet time_sheet(const Report& report) {
    struct Times {
        ActivityTimes outside;
        Ticks computation, mpi, waiting, polling, io, unfinished, transfer, init_finalize;
    } times;
    for (const RankSummary& rank : report.ranks) {
        times.computation += rank.run.computation();
        times.mpi += rank.mpi.time;
        times.waiting += rank.mpi.waiting + rank.stalled;
        times.outside += rank.outside;
    }
    const auto outside = [](Activity activity) {
        return [activity](const Times& all) { return all.outside[activity]; };
    };
    for (const Activity activity : {Activity::descheduled, Activity::sleep, Activity::io})
        times.computation = without(times.computation, times.outside[activity]);
    for (const RowGroup& site : report.sites) {
        const Ticks own = without(site.time, site.waiting);
        if (bounds_run(site.kind)) times.init_finalize += site.time;
        if (is_io(site.kind)) {
            times.io += own;
        } else {
            times.polling += std::min(own, site.polling);
        }
    }
    for (const UnfinishedCall& call : report.analysis.unfinished) {
        const FunctionKind kind = report.analysis.profile.contexts[call.context].kind;
        if (!bounds_run(kind) && !is_io(kind)) times.unfinished += call.length();
    }
    times.io = std::min(times.io, without(times.mpi, times.waiting));
    times.polling = std::min(times.polling, without(times.mpi, times.waiting + times.io));
    const Ticks rest = without(times.mpi, times.waiting + times.polling + times.io);
    times.unfinished = std::min(times.unfinished, rest);
    times.transfer = rest - times.unfinished;
    return SheetOf<Times>::record(report.clock, "time", "Time, summed over ranks", times)
        .column("computation", "Computation", &Times::computation)
        .column("descheduled", "Waiting for a CPU", outside(Activity::descheduled))
        .column("sleep", "Asleep", outside(Activity::sleep))
        .column("file_io", "File I/O", outside(Activity::io))
        .column("mpi", "MPI", &Times::mpi)
        .column("waiting", "= waiting", &Times::waiting)
        .column("polling", "+ polling", &Times::polling)
        .column("io", "+ MPI-IO", &Times::io)
        .column("unfinished", "+ calls that never return", &Times::unfinished)
        .column("transfer", "+ transfer", &Times::transfer)
        .column("init_finalize", "Init and Finalize, apart", &Times::init_finalize)
        .done();
}

Sheet totals_sheet(const Report& report) {
    constexpr std::array<const char*, wait_kinds> titles{"For late senders", "For late receivers", "In collectives",
                                                         "At RMA synchronisation", "In Init and Finalize, apart"};
    using Totals = decltype(Waits::totals);
    auto sheet =
        SheetOf<Totals>::record(report.clock, "waits", "Waiting, summed over ranks", report.analysis.waits.totals);
    for (size_t kind = 0; kind < wait_kinds; ++kind) {
        sheet.column(wait_key(static_cast<WaitKind>(kind)), titles[kind],
                     [kind](const Totals& all) { return all[kind]; });
    }
    Ticks stalled;
    for (const RankSummary& rank : report.ranks) stalled += rank.stalled;
    return sheet.column("cpu", "In MPI, for a CPU", [stalled](const Totals&) { return stalled; }).done();
}

Sheet causes_sheet(const Report& report) {
    const Analysis& analysis = report.analysis;
    using Cause = const WaitCause*;
    std::vector<Cause> causes;
    for (const WaitCause& cause : analysis.waits.causes) causes.push_back(&cause);
    return SheetOf(report.clock, "wait_causes", "Who waits for whom", costliest_first(causes, &WaitCause::time))
        .column("seconds", "Time", &WaitCause::time)
        .column("count", "Count", &WaitCause::count)
        .column("kind", "Kind", [](Cause cause) { return wait_key(cause->kind); })
        .column("ranks", "Who waits", [](Cause cause) { return ranks_label(leaders_of(cause->waiters).ranks); })
        .column("rank", "", [](Cause cause) { return leaders_of(cause->waiters).first; })
        .column("function", "In", [&](Cause cause) { return function_name(analysis, cause->waiting); })
        .column("site", "", [&](Cause cause) { return site_name(analysis, cause->waiting); })
        .column("site_text", "At", [&](Cause cause) { return site_text(analysis, cause->waiting); })
        .column("path", "", [&](Cause cause) { return path_name(analysis, cause->waiting); })
        .column("culprits", "For", [](Cause cause) { return ranks_label(leaders_of(cause->culprits).ranks); })
        .column("culprit", "", [](Cause cause) { return leaders_of(cause->culprits).first; })
        .column("culprit_seconds", "",
                [](Cause cause) { return cause->culprits.at(leaders_of(cause->culprits).first); })
        .column("culprit_function", "Late in", [&](Cause cause) { return function_name(analysis, cause->causing); })
        .column("culprit_site", "", [&](Cause cause) { return site_name(analysis, cause->causing); })
        .column("culprit_site_text", "Late at", [&](Cause cause) { return line_text(analysis, cause->causing); })
        .done();
}

}  // namespace

void add_efficiency_sheets(Report& report) {
    report.sheets.push_back(efficiency_sheet(report));
    report.sheets.push_back(time_sheet(report));
}

void add_wait_sheets(Report& report) {
    report.sheets.push_back(totals_sheet(report));
    report.sheets.push_back(causes_sheet(report));
}

}  // namespace commtrail::report
