#include "output/convert/finalization.hpp"

#include <fmt/format.h>

#include "output/base/error.hpp"
#include "output/folder/staging.hpp"
#include "output/journal/archive_limit.hpp"
#include "output/merge/merge_node.hpp"
#include "output/pack/pack_writer.hpp"
#include "output/team/collectors.hpp"

namespace commtrail {
namespace fs = std::filesystem;
namespace journal {
COMMTRAIL_FIELDS(otf2::Numbering, r.ranks, r.counters, r.values, r.calls, r.has_call_paths, r.callers)
}

namespace {

class Conversion {
public:
    Conversion(Team& team, const journal::Files& own, const journal::Identity& identity, const Delivery& delivery)
        : team_(team),
          own_(own),
          identity_(identity),
          delivery_(delivery),
          // Ranks that record in scratch do not know if the folder was renamed.
          folder_(delivery.collectors ? TraceFolder(team.share(delivery.folder.path().string())) : delivery.folder),
          area_(Staging::area_of_job(folder_, identity.run)),
          team_error_(team, raw(identity.rank)) {}

    Finalization run() {
        team_error_.attempt([&] { open(); });
        merge_upwards();
        if (team_.is_root()) team_error_.attempt([&] { prepare_staging(); });
        if (team_error_.agree()) {
            hand_ids_down();
            const CollectorAssignment assignment = find_collector();
            team_error_.attempt([&] { place(); });
            delivery_.packs ? deliver_part(assignment) : deliver_events(assignment);
            gather_outcomes();
            if (team_error_.agree() && team_.is_root()) team_error_.attempt([&] { publish(); });
            if (team_error_.agree()) return clean_up();
        }
        std::error_code ignored;
        fs::remove_all(own_.workplace(), ignored);
        if (!team_.is_root()) return {};
        writer_.reset();
        staging_.reset();
        return {false, fmt::format("commtrail: the archive was not written: {}\n{}", team_error_.error(), advice())};
    }

private:
    bool folder_was_deleted() const { return !delivery_.claimed_as.empty() && folder_.claimant() != identity_.run; }
    TraceFolder home() const { return TraceFolder(own_.folder().parent_path()); }

    std::string advice() const {
        if (!folder_was_deleted()) return fmt::format("commtrail: {}\n", advice_after_failure(folder_));
        std::error_code absent;
        return fs::exists(own_.live(), absent) ? fmt::format("commtrail: {}\n", advice_after_failure(home())) : "";
    }

    void open() {
        journal::ProcessJournal opened = journal::ProcessJournal::open(own_, {.life = journal::Life::running});
        opened.running = false;
        journal::Identity& recorded = opened.definitions.identity;
        recorded.offsets = identity_.offsets;
        if (recorded.process.pid == 0) recorded.first = recorded.latest = identity_.latest;
        if (!delivery_.packs) journal::fit_to_archive_limit(opened);
        process_.emplace(std::move(opened), identity_.rank);
        node_.absorb(process_->journal.definitions);
        process_->release_comms();
    }

    void merge_upwards() {
        team_.gather([&](std::string offer) { team_error_.attempt([&] { node_.absorb(std::move(offer)); }); },
                     [&] { return node_.offer(); });
    }

    void prepare_staging() {
        if (folder_was_deleted())
            throw Error("the trace folder {} was deleted while the job ran", delivery_.claimed_as);
        if (delivery_.claimed_as.empty() && folder_.claimant()) throw Error("{}", folder_.why_taken());
        staging_.emplace(folder_, identity_.run, Staging::Kind::job);
        node_.resolve(folder_.binaries());
        if (delivery_.packs) {
            fs::create_directories(area_.streams());
            return;
        }
        const Definitions& definitions = node_.keep();
        numbering_ = otf2::Numbering(definitions, definitions.vocabulary, static_cast<uint32_t>(team_.size()));
        writer_.emplace(area_.path(), otf2::Writer::Part::primary, numbering_, delivery_.reserve);
    }

    void hand_ids_down() {
        numbering_ = team_.share(numbering_);
        if (!team_.is_root()) node_.settle(team_.receive(team_.parent()));
        const std::vector<int> children = team_.children();
        for (size_t i = children.size(); i-- > 0;) team_.send(children[i], node_.answer(i));
    }

    CollectorAssignment find_collector() {
        if (!delivery_.collectors) return {team_.rank()};
        return choose_collectors(team_, node_of(own_.folder()), *delivery_.collectors,
                                 [&] { return folder_.is_open_to(identity_.run); });
    }

    void place() {
        process_->place(node_.own_ids());
        process_->clock = process_->measured_clock();
        const journal::Identity& identity = process_->journal.identity();
        process_->end = identity.finished ? identity.latest.ticks : process_->last_event();
    }

    /// A collector writes its own events in place. A sender writes them beside its journal first.
    void deliver_events(const CollectorAssignment& assignment) {
        const bool collects = assignment.collector == team_.rank();
        std::vector<Blob> files;
        std::optional<FolderSink> sink;
        team_error_.attempt([&] {
            const TraceFolder target = collects ? area_ : TraceFolder(own_.workplace());
            if (collects && !fs::exists(area_.path())) throw Error("cannot find {}", area_.path().string());
            if (!collects) fs::create_directories(target.streams());
            if (!writer_) writer_.emplace(target.path(), otf2::Writer::Part::helper, numbering_, delivery_.reserve);
            outcome_ = Outcome::write_events_in_parallel(*process_, *writer_);
            if (!team_.is_root()) writer_->close();
            if (!assignment.senders.empty()) sink.emplace(area_.streams(), delivery_.reserve);
            if (collects) return;
            for (const auto& entry : fs::directory_iterator(target.streams())) files.push_back(Blob::of_file(entry));
        });
        deliver(team_, assignment, files, sink ? &*sink : nullptr, team_error_);
    }

    void deliver_part(const CollectorAssignment& assignment) {
        Blob part;
        std::optional<pack::PackFile> file;
        team_error_.attempt([&] {
            std::tie(part, outcome_) =
                pack::make_part(identity_.run, *process_, HoldingSink(own_.folder(), delivery_.reserve));
            if (assignment.collector == team_.rank()) file.emplace(area_, raw(identity_.rank), delivery_.reserve);
        });
        deliver(team_, assignment, {&part, 1}, file ? &*file : nullptr, team_error_);
        if (file) team_error_.attempt([&] { places_ = file->close(); });
    }

    void gather_outcomes() {
        team_.gather(
            [&](const std::string& offer) {
                journal::Cursor cursor(offer);
                outcome_.add(cursor.take<Outcome>());
                places_.merge(cursor.take<pack::PartExtents>());
            },
            [&] { return journal::encoded(outcome_, places_); });
    }

    void publish() {
        Definitions& definitions = node_.keep();

        outcome_.complete(definitions, team_.size());
        calibrate(definitions.timeline, *process_);
        summary_ = outcome_.summary(definitions, delivery_.packs ? folder_.pack_index() : folder_.anchor());
        if (delivery_.packs) {
            pack::write_index(area_, {identity_.run, std::move(definitions), std::move(places_)});
        } else {
            writer_->write_definitions(definitions);
            writer_->close();
        }
        staging_->publish();
    }

    Finalization clean_up() {
        own_.remove();
        if (!home().claimant() && home().journals() != folder_.journals()) home().remove_if_empty();
        team_.check_in();
        if (team_.is_root()) folder_.tidy();
        return {true, summary_};
    }

    Team& team_;
    const journal::Files& own_;
    const journal::Identity& identity_;
    const Delivery& delivery_;
    const TraceFolder folder_;
    const TraceFolder area_;
    std::optional<Staging> staging_;  ///< On the root.
    TeamError team_error_;
    std::optional<journal::PlacedJournal> process_;
    MergeNode node_;
    otf2::Numbering numbering_;
    std::optional<otf2::Writer> writer_;
    Outcome outcome_;
    pack::PartExtents places_;
    std::string summary_;
};

}  // namespace

Finalization finalize_trace(Team& team, const journal::Files& own, const journal::Identity& identity,
                            const Delivery& delivery) {
    const QuietSignals quiet;
    return Conversion(team, own, identity, delivery).run();
}

}  // namespace commtrail
