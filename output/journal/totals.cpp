#include "output/journal/totals.hpp"

#include "commset/merge.hpp"
#include "output/journal/thread_totals.hpp"

namespace commtrail::journal {
namespace {

/// The time in each state at each site, and the facts that still hold.
class SampleTotals {
public:
    void add(const BlockHeader& header, std::string_view records) {
        now_ = header.time;
        for_each_record(records, [&]<typename Record>(const Record& record) {
            if constexpr (std::is_same_v<Record, record::Time>) now_ += record.elapsed;
            if constexpr (std::is_same_v<Record, Sample>) add(record);
        });
    }

    std::string records() const {
        std::string out;
        for (const auto& [state, amount] : states_) {
            const auto [kind, thread, site] = state;
            append_record(out, Sample{{}, kind, 0, thread, site, amount});
        }
        for (const auto& [kind, fact] : greatest_) append_record(out, fact);
        for (const auto& [thread, ranges] : allowed_cpus_) {
            for (const Sample& range : ranges) append_record(out, range);
        }
        return out;
    }

    Ticks now() const { return now_; }

private:
    void add(Sample sample) {
        sample.time = now_;
        if (is_state(sample.kind)) {
            states_[{sample.kind, sample.thread == 0 ? 0 : Sample::no_location, sample.site}] += sample.amount;
        } else if (sample.kind == SampleKind::allowed_cpus) {
            std::vector<Sample>& ranges = allowed_cpus_[sample.system_thread];
            if (!ranges.empty() && ranges.back().time != now_) ranges.clear();
            ranges.push_back(sample);
        } else if (sample.kind == SampleKind::thread_end) {
            allowed_cpus_.erase(sample.system_thread);
        } else if (sample.kind != SampleKind::thread_start && sample.amount >= greatest_[sample.kind].amount) {
            greatest_[sample.kind] = sample;
        }
    }

    Ticks now_{};
    std::map<std::tuple<SampleKind, uint32_t, SiteId>, uint64_t> states_;
    std::map<SampleKind, Sample> greatest_;
    std::map<uint32_t, std::vector<Sample>> allowed_cpus_;
};

/// Moves the handles of `table` that are freed and not `named` into `gone`.
template <typename Id>
void forget(tsl::robin_map<Id, CommId>& table, HandleSet& freed, HandleSet& named, HandleSet& gone) {
    tsl::robin_map<Id, CommId> kept;
    for (const auto& [id, comm] : table) {
        bool is_needed = !freed.contains(id) || named.contains(id);
        if constexpr (std::is_same_v<Id, CommId>) is_needed = is_needed || id == comm;
        if (is_needed) {
            kept.emplace(id, comm);
            named.insert(comm);
        } else {
            freed.erase(id);
            gone.insert(id);
        }
    }
    table = std::move(kept);
}

}  // namespace

void HandleSet::insert_named_in(std::string_view records) {
    for_each_record(records, [&]<typename Record>(const Record& record) {
        if constexpr (Structure<Record>) {
            for_each_field(record, [&]<typename Field>(Field field) {
                if constexpr (holds<Field>) insert(field);
            });
        }
    });
}

struct Totals::State {
    void learn(RegionId id, const Region& region) {
        kinds.grow_to(id) = region.is_mpi() ? function_named(region.name).kind : FunctionKind::user;
    }
    void learn(CallSiteId id, const CallSite& site) {
        meanings.callees.grow_to(id) = {site.region,
                                        kinds.contains(site.region) ? kinds[site.region] : FunctionKind::other};
    }
    void learn(GroupId id, const Group& group) {
        if (has_strangers(group)) span_jobs.insert(id);
    }
    void learn(CommId id, const Communicator& comm) {
        if (peers == Peers::left_out || comm.uuid.is_nil()) return;
        // Equal groups may stand for different processes of other jobs.
        const bool is_unique = span_jobs.contains(comm.group) || span_jobs.contains(comm.other);
        meanings.first_alike[id] = is_unique ? id : first_comms.try_emplace({comm.group, comm.other}, id).first->second;
    }
    void learn(WindowId id, const Window& window) {
        if (peers == Peers::counted) meanings.windows[id] = window.comm;
    }
    void learn(FileId id, const OpenFile& file) {
        if (peers == Peers::counted) meanings.files[id] = file.comm;
    }

    Peers peers;
    Meanings meanings{};
    Table<RegionId, FunctionKind> kinds{};
    std::set<GroupId> span_jobs{};
    std::map<std::pair<GroupId, GroupId>, CommId> first_comms{};
    std::map<uint32_t, BlockHeader> last_blocks{};
    std::map<uint32_t, ThreadTotals> threads{};
    SampleTotals samples{};
};

Totals::Totals(Peers peers) : state_(new State{peers}) {}

Totals::~Totals() = default;

void Totals::learn(std::string_view definitions) {
    State& state = *state_;
    for_each_definition(definitions, [&](Defines, const auto&... values) {
        if constexpr (requires { state.learn(values...); }) state.learn(values...);
    });
}

void Totals::learn(const LocalDefinitions& definitions) {
    const auto learn_all = [&](const auto&... tables) {
        (tables.for_each([&](auto id, const auto& row) { state_->learn(id, row); }), ...);
    };
    learn_all(definitions.regions, definitions.call_sites, definitions.groups, definitions.comms, definitions.windows,
              definitions.files);
}

void Totals::add(const BlockHeader& header, std::string_view records) {
    const auto [last, is_first] = state_->last_blocks.try_emplace(header.stream, header);
    if (!is_first && header.sequence <= last->second.sequence) return;
    const bool follows_a_gap = !is_first && header.sequence != last->second.sequence + 1;
    last->second = header;
    if (header.stream == BlockHeader::samples_stream) return state_->samples.add(header, records);
    ThreadTotals& thread = state_->threads.try_emplace(header.stream, state_->meanings).first->second;
    if (follows_a_gap) thread.leave_all();
    thread.add(header, records);
}

std::vector<BlockOfTotals> Totals::blocks() {
    std::vector<BlockOfTotals> all;
    const auto add_block = [&](uint32_t stream, auto& totals) {
        const BlockHeader& last = state_->last_blocks.at(stream);
        all.push_back({stream, last.sequence, totals.now(), last.last_request, totals.records()});
    };
    for (auto& [stream, thread] : state_->threads) add_block(stream, thread);
    if (state_->last_blocks.contains(BlockHeader::samples_stream))
        add_block(BlockHeader::samples_stream, state_->samples);
    return all;
}

HandleSet& Totals::freed() { return state_->meanings.freed; }

HandleSet Totals::forget_freed(HandleSet named) {
    Meanings& meanings = state_->meanings;
    HandleSet gone;
    forget(meanings.windows, meanings.freed, named, gone);
    forget(meanings.files, meanings.freed, named, gone);
    forget(meanings.first_alike, meanings.freed, named, gone);
    return gone;
}

}  // namespace commtrail::journal
