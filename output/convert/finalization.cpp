#include "output/convert/finalization.hpp"

#include <fmt/core.h>

#include "output/convert/merge_node.hpp"
#include "output/convert/outcome.hpp"
#include "output/symbols.hpp"

namespace commtrail {
namespace journal {
COMMTRAIL_FIELDS(otf2::Numbering, r.ranks, r.counters, r.values, r.calls, r.has_call_paths, r.callers)
}

namespace {

class Conversion {
public:
    Conversion(Team& team, const TraceFolder& folder, std::optional<uint64_t> reserve)
        : team_(team), folder_(folder), reserve_(reserve) {}

    Finalization run(const journal::Files& own, const journal::Identity& identity) {
        attempt([&] { open(own, identity); });
        merge_upwards();
        if (team_.is_root()) attempt([&] { create_archive(); });
        if (agree()) {
            hand_ids_down();
            attempt([&] { write_events(); });
            team_.gather([&](const std::string& offer) { outcome_.add(journal::Cursor(offer).take<Outcome>()); },
                         [&] { return journal::encoded(outcome_); });
            if (team_.is_root()) attempt([&] { publish(); });
            if (agree()) return clean_up(own);
        }
        if (!team_.is_root()) return {};
        std::error_code ignored;
        std::filesystem::remove_all(folder_.staging(), ignored);
        return {false, fmt::format("commtrail: the archive was not written: {}\ncommtrail: {}\n", outcome_.error,
                                   advice_after_failure(folder_))};
    }

private:
    /// A rank that has failed still takes part in every exchange.
    void attempt(const std::function<void()>& step) {
        if (!outcome_.error.empty()) return;
        try {
            step();
        } catch (const std::exception& error) {
            outcome_.error = fmt::format("rank {}: {}", team_.rank(), error.what());
        }
    }

    bool agree() { return team_.broadcast(outcome_.error).empty(); }

    void open(const journal::Files& own, const journal::Identity& identity) {
        journal::ProcessJournal opened = journal::ProcessJournal::open(own, {});
        opened.running = false;
        journal::Identity& recorded = opened.definitions.identity;
        recorded.offsets = identity.offsets;
        if (recorded.process.pid == 0) recorded.first = recorded.latest = identity.latest;
        process_.emplace(std::move(opened), WorldRank{team_.rank()});
        node_.absorb(process_->journal.definitions);
        process_->release_comms();
    }

    void merge_upwards() {
        for (const int child : team_.children()) {
            const std::string error = team_.receive(child);
            std::string offer = team_.receive(child);
            if (outcome_.error.empty()) outcome_.error = error;
            attempt([&] { node_.absorb(std::move(offer)); });
        }
        if (team_.is_root()) return;
        team_.send(team_.parent(), outcome_.error);
        team_.send(team_.parent(), node_.offer());
    }

    void create_archive() {
        const Definitions& definitions = node_.keep();
        numbering_ = otf2::Numbering(definitions, definitions.vocabulary, static_cast<uint32_t>(team_.size()));
        writer_.emplace(folder_.staging(), otf2::Writer::Part::primary, numbering_, reserve_);
    }

    void hand_ids_down() {
        numbering_ = journal::Cursor(team_.broadcast(journal::encoded(numbering_))).take<otf2::Numbering>();
        if (!team_.is_root()) node_.settle(team_.receive(team_.parent()));
        const std::vector<int> children = team_.children();
        for (size_t i = children.size(); i-- > 0;) team_.send(children[i], node_.answer(i));
    }

    void write_events() {
        process_->place(node_.own_ids());
        process_->clock = process_->measured_clock();
        const journal::Identity& identity = process_->journal.identity();
        process_->end = identity.finished ? identity.latest.ticks : process_->last_event();
        if (team_.is_root()) {
            resolve_sites(node_.keep());
        } else {
            writer_.emplace(folder_.staging(), otf2::Writer::Part::helper, numbering_, reserve_);
        }
        outcome_ = Outcome::write_events(*process_, *writer_);
        if (!team_.is_root()) writer_->close();
    }

    void publish() {
        Definitions& definitions = node_.keep();
        outcome_.complete(definitions, team_.size());
        calibrate(definitions.timeline, *process_);
        writer_->write_definitions(definitions);
        writer_->close();
        folder_.publish();
    }

    Finalization clean_up(const journal::Files& own) {
        own.remove();
        team_.check_in();
        if (!team_.is_root()) return {true, ""};
        folder_.tidy();
        return {true, outcome_.summary(node_.keep(), folder_.anchor())};
    }

    Team& team_;
    const TraceFolder& folder_;
    std::optional<uint64_t> reserve_;
    std::optional<journal::PlacedJournal> process_;
    MergeNode node_;
    otf2::Numbering numbering_;
    std::optional<otf2::Writer> writer_;
    Outcome outcome_;
};

}  // namespace

Finalization finalize_trace(Team& team, const journal::Files& own, const journal::Identity& identity,
                            const TraceFolder& folder, std::optional<uint64_t> reserve) {
    const QuietSignals quiet;
    return Conversion(team, folder, reserve).run(own, identity);
}

}  // namespace commtrail
