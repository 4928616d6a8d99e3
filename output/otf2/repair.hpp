// Makes the events of one location keep the promises of events.hpp, and notes where the stored ones did not.
#pragma once

#include <algorithm>
#include <bitset>
#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "output/model/definitions.hpp"
#include "output/model/events.hpp"

namespace commtrail::otf2 {

enum class Flaw : uint8_t { nesting, open_regions, time_order, undefined, no_completions, count };

/// The flaws of all locations, which their readers add from any thread.
class Flaws {
public:
    void add(Flaw flaw, WorldRank rank);
    void add_cut_file(std::string path);
    std::vector<std::string> sentences() const;

private:
    mutable std::mutex mutex_;
    std::map<Flaw, std::set<WorldRank>> ranks_;
    std::set<std::string> cut_files_;
};

class RepairedEvents {
public:
    /// With `aligns`, what happens inside an MPI call is moved to its Enter or its Leave.
    RepairedEvents(const Definitions& definitions, WorldRank rank, Flaws& flaws, bool aligns)
        : definitions_(definitions), flaws_(flaws), rank_(rank), aligns_(aligns), now_(definitions.timeline.begin) {}

    void start(std::vector<Event>& batch) {
        batch.clear();
        batch_ = &batch;
    }
    /// A batch goes on to the end of a call whose events may yet be moved.
    bool is_full(size_t limit) const {
        constexpr size_t longest_call = 1 << 16;
        return batch_->size() >= limit && !(in_foreign_call() && batch_->size() < limit + longest_call);
    }
    void advance(Ticks time) {
        if (time < now_ && now_ != definitions_.timeline.begin) note(Flaw::time_order);
        now_ = std::max(now_, std::min(time, definitions_.timeline.end));
    }
    template <typename Body>
    void add(const Body& body) {
        batch_->push_back({now_, body});
    }
    void enter(const event::Enter& call) {
        if (call.region == RegionId::none) return note(Flaw::undefined);
        open_.push_back(call.region);
        add(call);
    }
    void leave(const event::Leave& call) {
        if ((open_.empty() || open_.back() != call.region) && !close_inside(call.region)) return;
        if (in_foreign_call()) align_call();
        open_.pop_back();
        add(call);
    }
    /// Closes the regions that are still open.
    void finish(bool is_cut_short);
    void note(Flaw flaw);
    RegionId innermost() const { return open_.empty() ? RegionId::none : open_.back(); }

private:
    bool in_foreign_call() const { return aligns_ && !open_.empty() && definitions_.regions[open_.back()].is_mpi(); }
    /// Closes what was entered after `region`. False if `region` is not open.
    bool close_inside(RegionId region);
    void align_call();

    const Definitions& definitions_;
    Flaws& flaws_;
    WorldRank rank_;
    bool aligns_;
    Ticks now_;
    std::vector<Event>* batch_ = nullptr;
    std::vector<RegionId> open_;
    std::bitset<raw(Flaw::count)> noted_;
};

}  // namespace commtrail::otf2
