// Follows each thread through its regions and calls, and hands every event to the part that knows about it.
#include "tools/analysis/analysis.hpp"

#include "output/base/error.hpp"
#include "output/model/unknown_size.hpp"
#include "output/stream/ordered.hpp"
#include "tools/analysis/collective_waits.hpp"
#include "tools/analysis/message_waits.hpp"
#include "tools/analysis/rma_waits.hpp"
#include "tools/analysis/thread.hpp"
#include "tools/text/progress.hpp"

namespace commtrail::analysis {
namespace {

class Analyser {
public:
    /// Waits count only in `kept`.
    Analyser(Trace& trace, Analysis& analysis, Ticks start, const Scope& kept)
        : trace_(trace),
          analysis_(analysis),
          schedule_(analysis),
          absences_(analysis.definitions),
          counted_(analysis),
          counter_(analysis.definitions, kept, analysis.profile, analysis.waits,
                   analysis.timeline ? &*analysis.timeline : nullptr),
          messages_(trace, analysis, absences_, counter_, start),
          collectives_(analysis.definitions, schedule_, counter_, start),
          rma_(analysis.definitions, absences_, counter_, start),
          parts_{analysis,
                 schedule_,
                 counter_,
                 absences_,
                 steps_,
                 counted_,
                 analysis.definitions.windows.empty() ? nullptr : &rma_} {
        threads_.reserve(analysis.definitions.locations.size());
        analysis.definitions.locations.for_each([&](LocationId id, const Location& location) {
            if (stepping_ == LocationId::none && analysis.includes(id)) stepping_ = id;
            threads_.add({parts_, id, id == stepping_});
            locations_.try_emplace(WordPair::word(location.rank, location.thread), id);
        });
        analysis.samples.open(trace);
    }

    void add(LocationId location, const Event& event) {
        if (event.time > analysis_.samples.next_time()) [[unlikely]]
            add_samples_before(event.time);
        Thread& thread = threads_[location];
        thread.advance_to(event.time);
        if (const auto* enter = std::get_if<event::Enter>(&event.body)) return thread.enter(*enter);
        if (const auto* leave = std::get_if<event::Leave>(&event.body)) return thread.leave(*leave);
        std::visit([&](const auto& body) { inside_call(thread, body); }, event.body);
    }

    /// First the thread itself is fetched, and then what it points to.
    void expect(LocationId later, LocationId sooner) {
        if (later == LocationId::none) return;
        prefetch(threads_[later]);
        schedule_.expect(later);
        messages_.expect(later);
        threads_[sooner].expect();
    }

    void ended(LocationId location) {
        threads_[location].end();
        messages_.ended(location);
        collectives_.ended(location);
        rma_.ended(location);
    }

    void finish() {
        add_samples_before({UINT64_MAX});
        counted_.place_dropped_stretches();
        analysis_.profile.finish();
        analysis_.samples.finish();
        messages_.finish();
        collectives_.finish();
        rma_.finish();
        schedule_.finish();
        analysis_.traffic.sort_in();
        LocationId last = LocationId::none;
        threads_.for_each([&](LocationId location, const Thread& thread) {
            Run& run = analysis_.runs.grow_to(location) = thread.run();
            run.mpi += analysis_.waits.spun[location];
            run.ideal_end = schedule_.ideal_end(location);
            if (!run.has_events || !analysis_.includes(location)) return;
            // A helper thread may well outlive MPI_Finalize.
            const auto lateness = [&](LocationId id) {
                return std::pair(analysis_.definitions.locations[id].thread == 0, threads_[id].run_end());
            };
            if (last == LocationId::none || lateness(location) > lateness(last)) last = location;
        });
        if (last != LocationId::none) analysis_.critical_path = schedule_.take_path_to_end(last);
        if (analysis_.timeline) analysis_.timeline->finish();
        counted_.finish();
        analysis_.rows = analysis_.all_rows = analysis_.profile.rows();
        std::erase_if(analysis_.rows, [&](const Row* row) { return !analysis_.includes(row->location); });
        if (stepping_ != LocationId::none) {
            analysis_.step_times = steps_.times(stepping_, analysis_.runs[stepping_].length());
            analysis_.slow_steps = steps_.find_slow(stepping_, analysis_.runs[stepping_].length());
        }
        if (analysis_.slow_steps) add_samples(*analysis_.slow_steps, trace_, analysis_.profile, analysis_.samples);
    }

private:
    using Object = Traffic::Object;

    /// Null if the trace has no events of that thread.
    Thread* find_thread(WorldRank rank, uint32_t thread) {
        const auto found = locations_.find(WordPair::word(rank, thread));
        return found == locations_.end() ? nullptr : &threads_[found->second];
    }

    void add_samples_before(Ticks time) {
        while (analysis_.samples.next_time() < time) {
            const auto [rank, sample] = analysis_.samples.take();
            Thread* main = find_thread(rank, 0);
            if (main == nullptr || !is_state(sample.kind) || !analysis_.scope.contains(sample.time)) continue;
            if (analysis_.has_totals) {
                counted_.add_sample(main->location(), sample);
                continue;
            }
            if (is_total(sample)) continue;
            const Thread* own = find_thread(rank, sample.thread);
            if (own == main || (analysis_.samples.is_work(sample) && (own == nullptr || !own->call())))
                main->add_sample(sample);
        }
    }

    template <typename Body>
    void inside_call(Thread& thread, const Body& body) {
        constexpr bool for_messages = requires { messages_.add(thread.call(), Ticks{}, body); };
        constexpr bool for_collectives = requires { collectives_.add(thread.call(), Ticks{}, body); };
        constexpr bool for_rma = requires { rma_.add(thread.call(), Ticks{}, body); };
        constexpr bool for_traffic = requires { this->count(thread, body); };
        if constexpr (std::is_same_v<Body, event::Value>) {
            if (thread.in_scope()) analysis_.steals.add(thread.location(), body);
        } else if constexpr (requires { thread.add(body); }) {
            thread.add(body);
        } else if constexpr (requires { counted_.add(thread.location(), body); }) {
            if (analysis_.has_totals) counted_.add(thread.location(), body);
        } else if constexpr (for_messages || for_collectives || for_rma || for_traffic) {
            thread.in_call([&] {
                if constexpr (for_traffic) count(thread, body);
                if constexpr (for_messages) messages_.add(thread.call(), thread.now(), body);
                if constexpr (for_collectives) collectives_.add(thread.call(), thread.now(), body);
                if constexpr (for_rma) rma_.add(thread.call(), thread.now(), body);
            });
        }
    }

    void count(Thread& thread, const event::Send& send) { thread.use(Object::comm, raw(send.comm), send.bytes, {}); }
    void count(Thread& thread, const event::Receive& receive) {
        // An unknown size is added when the send is found.
        thread.use(Object::comm, raw(receive.comm), {}, is_unknown(receive.bytes) ? Bytes{} : receive.bytes);
    }
    void count(Thread& thread, const event::CollectiveEnd& end) {
        thread.use(Object::comm, raw(end.comm), end.sent, end.received);
    }
    void count(Thread& thread, const event::Probe& probe) { thread.use(Object::comm, raw(probe.comm), {}, {}); }
    void count(Thread& thread, const event::RmaTransfer& transfer) {
        thread.use(Object::window, raw(transfer.window), transfer.sent, transfer.received);
        const Definitions& definitions = analysis_.definitions;
        if (!thread.in_scope() || !definitions.windows.contains(transfer.window)) return;
        const WorldRank origin = analysis_.rank(thread.location());
        const WorldRank target =
            definitions.world_rank(definitions.windows[transfer.window].comm, origin, transfer.target);
        analysis_.traffic.one_sided.add(origin, target, transfer.sent + transfer.received);
    }
    void count(Thread& thread, const event::IoBegin& begin) {
        thread.use(Object::file, raw(begin.file), {}, {});
        is_write_[io_key(thread, begin.file, begin.id)] = begin.write;
    }
    void count(Thread& thread, const event::IoComplete& complete) {
        const auto begun = is_write_.find(io_key(thread, complete.file, complete.id));
        if (begun == is_write_.end()) return;
        const Bytes written = begun->second ? complete.bytes : Bytes{};
        thread.use(Object::file, raw(complete.file), written, complete.bytes - written);
        is_write_.erase(begun);
    }
    template <typename Body>
    auto count(Thread& thread, const Body& body) -> decltype(void(body.window)) {
        thread.use(Object::window, raw(body.window), {}, {});
    }
    template <typename Body>
    auto count(Thread& thread, const Body& body) -> decltype(void(body.file)) {
        thread.use(Object::file, raw(body.file), {}, {});
    }

    WordPair io_key(const Thread& thread, FileId file, uint64_t id) const {
        return {WordPair::word(analysis_.rank(thread.location()), file), id};
    }

    Trace& trace_;
    Analysis& analysis_;
    Schedule schedule_;
    Absences absences_;
    Steps steps_;
    CountedCalls counted_;
    LocationId stepping_ = LocationId::none;  ///< Where the program's steps are counted.
    WaitCounter counter_;
    MessageWaits messages_;
    CollectiveWaits collectives_;
    RmaWaits rma_;
    Thread::Parts parts_;
    Table<LocationId, Thread> threads_;
    tsl::robin_map<uint64_t, LocationId> locations_;  ///< By rank and thread.
    WordPairMap<bool> is_write_;
};

/// What a limit on its size has taken from a trace.
struct Dropping {
    explicit Dropping(Trace& trace) {
        const Definitions& definitions = trace.definitions();
        const auto is_dropping = [](const Gap& gap) { return gap.kind == GapKind::only_recent_events; };
        has_happened = std::any_of(definitions.gaps.begin(), definitions.gaps.end(), is_dropping);
        if (!has_happened) return;
        std::vector<Event> batch;
        definitions.locations.for_each([&](LocationId id, const Location&) {
            trace.events(id)->read(batch, 2);
            for (const Event& event : batch) {
                if (std::holds_alternative<event::Dropped>(event.body)) add_totals(event.time);
            }
        });
        for (const auto& [rank, count] : definitions.samples) {
            const std::shared_ptr<SampleReader> samples = trace.samples(rank);
            if (Sample first; samples && samples->next(first) && is_total(first)) add_totals(first.time);
        }
    }

    void add_totals(Ticks time) { totals_until = std::max(time, totals_until.value_or(time)); }

    bool has_happened = false;
    std::optional<Ticks> totals_until;  ///< None for a trace of version 1.
};

void read_into(Analysis& analysis, Trace& trace, Ticks start, const Scope& kept) {
    Analyser analyser(trace, analysis, start, kept);
    Progress progress("Analysing", trace.definitions());
    OrderedEvents events(trace);
    constexpr size_t fit_cache = 256;
    const bool crowded = trace.definitions().locations.size() > fit_cache;
    events.for_each(
        [&](LocationId location, const Event& event) {
            if (crowded) analyser.expect(events.coming(16), events.coming(8));
            progress.step();
            analyser.add(location, event);
        },
        [&](LocationId location) { analyser.ended(location); });
    analyser.finish();
    analysis.events = progress.done();
}

}  // namespace

std::unique_ptr<Analysis> analyse(Trace& trace, Scope scope, Drawing drawing) {
    const Definitions& definitions = trace.definitions();
    const Dropping dropping(trace);
    const Ticks start = common_start(trace);
    const Scope asked = scope;
    if (dropping.has_happened) {
        scope.from = std::max({scope.from, start, dropping.totals_until.value_or(start)});
        if (scope.from > scope.to) {
            const Timeline& clock = definitions.timeline;
            throw Error(
                "the trace has kept only the events from {:.6f} s on. Leave out --from and --to to see the totals of "
                "the whole run.",
                clock.seconds(clock.since_begin(scope.from)));
        }
    } else if (scope.from == Ticks{} && start < scope.to) {
        scope.from = start;
    }
    auto analysis = std::make_unique<Analysis>(definitions, scope);
    if (drawing == Drawing::yes) analysis->timeline.emplace(definitions, scope);
    read_into(*analysis, trace, start, scope);
    if (dropping.totals_until && asked.from == Scope().from && asked.to == Scope().to) {
        analysis->with_totals = std::make_unique<Analysis>(definitions, asked);
        analysis->with_totals->has_totals = true;
        read_into(*analysis->with_totals, trace, start, scope);
    }
    analysis->lacks_start = dropping.has_happened && scope.from != asked.from && !analysis->with_totals;
    return analysis;
}

}  // namespace commtrail::analysis
