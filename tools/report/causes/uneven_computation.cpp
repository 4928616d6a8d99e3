// Stretches in which waits begin, because some ranks compute longer there than others.
#include <map>
#include <set>

#include "tools/report/causes/inquiry.hpp"

namespace commtrail::report {

using namespace analysis;

namespace {

/// Mean times of the late ranks and of those that they are compared with.
struct Comparison {
    double late = 0;
    double others = 0;

    double excess() const { return late - others; }
};

struct Uneven : Suspect {
    Comparison times_there;
};

/// Each rank is late at some time, and none computes more in all.
struct Turns : Suspect {
    Ticks waiting{};
};

class Search {
public:
    explicit Search(Inquiry& inquiry) : inquiry_(inquiry), analysis_(inquiry.analysis) {
        for (const Row* row : analysis_.all_rows) {
            if (analysis_.definitions.locations[row->location].thread == 0) totals_[rank(row)] += computation(row);
        }
        for (const auto& [each, time] : totals_) total_ += time;
    }

    void run() {
        std::vector<std::pair<Ticks, Inquiry::Rows>> charged;
        for (const Inquiry::Rows rows : inquiry_.contexts) {
            Ticks waiting;
            for (const Row* row : rows) waiting += charge(row);
            if (waiting > Ticks{}) charged.emplace_back(waiting, rows);
        }
        std::stable_sort(charged.begin(), charged.end(), [](auto& a, auto& b) { return a.first > b.first; });
        for (const auto& [waiting, rows] : charged) {
            if (!compare_same_stretch(rows, waiting) && !compare_whole_run(rows, waiting)) add_turns(rows, waiting);
        }
        for (const Uneven* suspect : Inquiry::largest(uneven_)) conclude(*suspect);
        for (Turns* suspect : Inquiry::largest(turns_)) conclude(*suspect);
    }

private:
    using Chosen = std::vector<const Row*>;

    WorldRank rank(const Row* row) const { return analysis_.rank(row->location); }
    double ranks() const { return static_cast<double>(totals_.size()); }
    Ticks computation(const Row* row) const { return inquiry_.activities.in_stretch(*row)[Activity::computation]; }
    Ticks charge(const Row* row) const {
        const auto found = analysis_.charges.of_stretches.find(row->id);
        return found == analysis_.charges.of_stretches.end() ? Ticks{} : found->second.with_finalize();
    }
    Leaders late_ranks(Inquiry::Rows rows) const {
        RankTimes charges;
        for (const Row* row : rows) charges[rank(row)] += charge(row);
        return leaders_of(charges);
    }
    double mean_computation(Inquiry::Rows rows) const {
        Ticks sum;
        for (const Row* row : rows) sum += computation(row);
        return real(sum) / static_cast<double>(rows.size());
    }
    /// At worst, all other ranks wait for all of an excess. Much less of it cannot be why they wait.
    bool explains(double excess, Ticks waiting) const {
        constexpr double least = 0.4;
        return excess > 0 && excess * std::max(ranks() - 1, 1.0) >= real(waiting) * least;
    }
    void add_samples(FunctionTimes& functions, Inquiry::Rows rows, double weight) const {
        for (const Row* row : rows) {
            inquiry_.activities.for_each_sample(*row, [&](Activity activity, const SampleSum& sum) {
                if (activity == Activity::computation) functions.add(sum, weight);
            });
        }
    }

    Uneven& add_uneven(const Chosen& late, const FunctionTimes::Main& function, Comparison there) {
        Uneven& suspect = uneven_[inquiry_.place_key(function.frame, late[0]->context)];
        const Ticks excess = scaled(Ticks{1}, there.excess());
        suspect.add_part(late[0]->context, function.frame, excess * late.size());
        for (const Row* row : late) suspect.times[rank(row)] += charge(row);
        const double others = function.frame == SiteId::none ? there.others / there.late : function.subtracted_share;
        suspect.times_there.late += there.excess() / (1 - others);
        suspect.times_there.others += there.excess() / (1 - others) * others;
        return suspect;
    }

    /// The computation of a stretch in the function of `frame`, called by the same path.
    Ticks time_in(SiteId frame, const Row& row) const {
        const Frames& frames = analysis_.frames;
        Ticks time;
        inquiry_.activities.for_each_sample(row, [&](Activity activity, const SampleSum& sum) {
            SiteId site = activity == Activity::computation ? sum.site : SiteId::none;
            while (site != SiteId::none && frames.caller(site) != frames.caller(frame)) site = frames.caller(site);
            if (site != SiteId::none && frames.function(site) == frames.function(frame)) time += sum.time;
        });
        return time;
    }

    Inquiry::Rows rows_of(LocationId location) const {
        const std::vector<const Row*>& all = analysis_.all_rows;
        const auto first =
            std::partition_point(all.begin(), all.end(), [&](auto* row) { return row->location < location; });
        return {first, std::partition_point(first, all.end(), [&](auto* row) { return row->location == location; })};
    }

    /// The further stretches in which the `others` do the work of the `late` ones. A rank with nothing to receive, say,
    /// does the same work before another call.
    Chosen same_work_elsewhere(const Chosen& late, const Chosen& others) const {
        FunctionTimes functions(analysis_.frames);
        add_samples(functions, late, 1);
        const SiteId frame = functions.main_function().frame;
        if (frame == SiteId::none) return {};
        constexpr uint64_t far_less = 10;
        const Ticks here = time_in(frame, *late[0]);
        std::set<ContextId> of_late_too{late[0]->context};
        for (const Row* row : rows_of(late[0]->location)) {
            if (time_in(frame, *row) * far_less > here) of_late_too.insert(row->context);
        }
        Chosen found;
        for (const Row* other : others) {
            for (const Row* row : rows_of(other->location)) {
                if (!of_late_too.contains(row->context) && time_in(frame, *row) * 2 > computation(row))
                    found.push_back(row);
            }
        }
        return found;
    }

    /// Gives each location of `rows` the same computation in them.
    void spread_evenly(const Chosen& rows, Changes& changes) const {
        std::map<LocationId, Ticks> sums;
        Ticks total;
        for (const Row* row : rows) {
            sums[row->location] += computation(row);
            total += computation(row);
        }
        const double mean = real(total) / static_cast<double>(sums.size());
        for (const Row* row : rows) {
            const Ticks own = sums[row->location];
            const double more = (mean - real(own)) * (own == Ticks{} ? 1 : ratio(computation(row), own));
            // A factor on a stretch that is nearly empty would blow up its noise.
            constexpr double most_growth = 8;
            if (more > real(computation(row)) * most_growth && row->calls > row->fruitless_polls) {
                changes[row->id].added = more / static_cast<double>(row->calls - row->fruitless_polls);
            } else if (row->stretch > Ticks{}) {
                changes[row->id].stretch = 1 + more / real(row->stretch);
            }
        }
    }

    /// Like with like: the ranks that run the same stretch.
    bool compare_same_stretch(Inquiry::Rows rows, Ticks waiting) {
        const Leaders leaders = late_ranks(rows);
        const double mean = mean_computation(rows);
        Chosen late;
        Chosen others;
        for (const Row* row : rows)
            (leaders.contains(rank(row)) && real(computation(row)) > mean ? late : others).push_back(row);
        if (late.empty() || others.empty()) return false;
        const auto other_locations = static_cast<double>(others.size());
        if (inquiry_.is_worth_a_finding(scaled(waiting, 1 / ranks())))
            std::ranges::copy(same_work_elsewhere(late, others), std::back_inserter(others));
        const Comparison there{mean_computation(late),
                               mean_computation(others) * static_cast<double>(others.size()) / other_locations};
        // Time without a CPU, asleep or in I/O has its own share of the waiting.
        const double computing = ratio(computation(late[0]), late[0]->stretch);
        if (!explains(there.excess(), scaled(waiting, computing))) return false;

        FunctionTimes functions(analysis_.frames);
        add_samples(functions, late, 1 / static_cast<double>(late.size()));
        add_samples(functions, others, -1 / other_locations);
        Uneven& suspect = add_uneven(late, functions.main_function(), there);
        others.insert(others.end(), late.begin(), late.end());
        spread_evenly(others, suspect.changes);
        return true;
    }

    /// Where ranks make different calls, such as a master and its workers, only their whole runs are alike.
    bool compare_whole_run(Inquiry::Rows rows, Ticks waiting) {
        const Leaders leaders = late_ranks(rows);
        if (rows.size() >= totals_.size()) return false;
        Chosen late;
        Ticks own;
        std::copy_if(rows.begin(), rows.end(), std::back_inserter(late),
                     [&](const Row* row) { return leaders.contains(rank(row)); });
        for (const WorldRank each : leaders.ranks) own += totals_[each];
        const auto count = static_cast<double>(leaders.ranks.size());
        const Comparison whole{real(own) / count, real(total_ - own) / (ranks() - count)};
        double& used = excess_used_[leaders.first];
        const double stretch = mean_computation(late);
        const double excess = std::min(stretch, whole.excess() - used);
        if (!explains(excess, waiting)) return false;
        used += excess;

        FunctionTimes functions(analysis_.frames);
        add_samples(functions, late, 1 / count);
        const bool is_large = inquiry_.is_worth_a_finding(waiting * 10);
        Uneven& suspect =
            add_uneven(late, is_large ? longer_in_whole_run(leaders, functions) : functions.main_function(),
                       {stretch, stretch - excess});
        for (const Row* row : late) {
            const double moved = excess * (1 - count / ranks()) / stretch;
            suspect.changes[row->id].stretch = 1 - moved * ratio(computation(row), row->stretch);
        }
        return true;
    }

    /// The function that takes longer on the `late` ranks, if it runs in the stretch.
    FunctionTimes::Main longer_in_whole_run(const Leaders& late, const FunctionTimes& in_stretch) const {
        const auto count = static_cast<double>(late.ranks.size());
        FunctionTimes functions(analysis_.frames);
        for (const Row* const& row : analysis_.all_rows)
            add_samples(functions, {&row, 1}, late.contains(rank(row)) ? 1 / count : -1 / (ranks() - count));
        const FunctionTimes::Main found = functions.main_function();
        return in_stretch.contains(found.frame) ? found : FunctionTimes::Main{};
    }

    void add_turns(Inquiry::Rows rows, Ticks waiting) {
        Ticks computing;
        Ticks stretches;
        for (const Row* row : rows) {
            computing += computation(row);
            stretches += row->stretch;
        }
        // Other searches explain the waiting, if it can come from time without computation.
        if (explains(real(stretches - computing), waiting)) return;
        // The largest function must have its part in a large variation. A small one can be in any function.
        FunctionTimes functions(analysis_.frames);
        if (real(waiting) * 4 >= mean_computation(rows) * (ranks() - 1)) add_samples(functions, rows, 1);
        const SiteId function = functions.main_function().frame;
        Turns& suspect = turns_[inquiry_.place_key(function, rows[0]->context)];
        suspect.add_part(rows[0]->context, function, computing);
        suspect.waiting += waiting;
        for (const Row* row : rows) {
            suspect.times[rank(row)] += charge(row);
            suspect.changes[row->id].evened = true;
        }
    }

    void conclude(const Uneven& suspect) {
        constexpr double hardly = 0.02;
        const Leaders late = leaders_of(suspect.times);
        const Comparison& there = suspect.times_there;
        // Without samples, computation cannot be told from anything else outside MPI.
        const bool computes = analysis_.samples.resources[late.first].is_sampled;
        const std::string how_long = there.others < there.late * hardly
                                         ? inquiry_.seconds(scaled(Ticks{1}, there.excess())) + " longer than"
                                         : fmt::format("{:.{}f} times as long as", there.late / there.others,
                                                       there.late < 1.2 * there.others ? 2 : 1);
        Finding finding = inquiry_.start("computation", suspect);
        finding.sentences = {fmt::format("{} {} the others {}.", ranks_do(late.ranks, computes ? "compute" : "take"),
                                         how_long, inquiry_.place_of(suspect))};
        inquiry_.conclude(std::move(finding), suspect, "With the work spread evenly");
    }

    void conclude(Turns& suspect) {
        const Leaders late = leaders_of(suspect.times);
        Finding finding = inquiry_.start("computation", suspect);
        finding.sentences = {fmt::format("The computation {} varies from step to step, so that {} {} late in turn.",
                                         inquiry_.place_of(suspect), ranks_label(late.ranks),
                                         late.ranks.size() == 1 ? "and others are" : "are")};
        // Only a variation that is most of the waiting is its cause.
        if (real(suspect.waiting) * 3 < real(suspect.time) * 2 * (ranks() - 1) &&
            inquiry_.conclude(std::move(finding), suspect, "With equal work in each step"))
            return;

        if (real(suspect.waiting) * 3 < real(suspect.time) * (ranks() - 1)) return;
        for (auto change = suspect.changes.begin(); change != suspect.changes.end(); ++change)
            change.value() = {.stretch = 1 / ranks()};
        finding = inquiry_.start("serialisation", suspect);
        finding.sentences = {fmt::format("{} {} while the others wait, one rank after another.",
                                         ranks_do(late.ranks, "compute"), inquiry_.place_of(suspect))};
        inquiry_.conclude(std::move(finding), suspect, "If all ranks computed at once");
    }

    Inquiry& inquiry_;
    const Analysis& analysis_;
    RankTimes totals_;  ///< Of computation.
    Ticks total_{};
    std::map<WorldRank, double> excess_used_;  ///< Of a rank's whole run: the part that stretches have accounted for.
    std::map<uint64_t, Uneven> uneven_;
    std::map<uint64_t, Turns> turns_;
};

}  // namespace

void find_uneven_computation(Inquiry& inquiry) { Search(inquiry).run(); }

}  // namespace commtrail::report
