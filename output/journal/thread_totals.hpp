// The totals of one thread: its calls by context, and its messages by peer and by size.
#pragma once

#include <tsl/robin_map.h>

#include "output/journal/record_walk.hpp"
#include "output/journal/totals.hpp"
#include "output/mpi/function_kind.hpp"

namespace commtrail::journal {

/// What the totals need to know of a process's definitions.
struct Meanings {
    struct Callee {
        RegionId region = RegionId::none;
        FunctionKind kind = FunctionKind::other;
    };

    Table<CallSiteId, Callee> callees;
    /// The first communicator that had the same members. Peers are counted on that one, since there may be millions.
    tsl::robin_map<CommId, CommId> first_alike;
    tsl::robin_map<WindowId, CommId> windows;
    tsl::robin_map<FileId, CommId> files;
    HandleSet freed;
};

class ThreadTotals {
public:
    explicit ThreadTotals(Meanings& meanings) : meanings_(meanings) {}

    void add(const BlockHeader& header, std::string_view records);
    /// Ends the open calls, whose Leave is in blocks that are lost.
    void leave_all();
    /// The records of the totals. They bear the time `now`.
    std::string records();
    Ticks now() const { return now_; }

private:
    static constexpr uint32_t no_row = UINT32_MAX;

    struct Row {
        record::CallTotals totals;
        std::array<uint64_t, raw(Measure::in_gaps) + 1> sums{};

        uint64_t& operator[](Measure measure) { return sums[raw(measure)]; }
    };
    struct RecentRow {
        CallSiteId enclosing = CallSiteId::none;
        uint32_t row = no_row;
    };
    struct Frame {
        uint32_t row = no_row;
        FunctionKind kind = FunctionKind::other;
        bool has_completed = false;  ///< A failure no longer withdraws its messages.
        size_t bytes_left = 0;       ///< In the block, after its Enter. 0 if that was in an earlier block.
        Ticks entered{};
        Ticks inside{};
        Ticks mpi_before{};
    };
    struct Flow {
        uint64_t messages = 0;
        uint64_t bytes = 0;
    };

    void advance(Ticks elapsed);
    uint32_t row_of(CallSiteId call_site, CallSiteId enclosing);
    uint32_t find_row(CallSiteId call_site, CallSiteId enclosing);
    bool starts_run(FunctionKind kind) const;
    void enter(CallSiteId call_site, size_t bytes_left);
    void leave(uint64_t calls);
    void leave_region(const Frame& frame);
    void count(Measure measure, uint64_t amount);
    void count_peer(CommId comm, Rank to, bool one_sided, Flow flow);
    void withdraw(std::string_view block);

    /// What a call announces before it is made. `sign` is 1, or minus 1 to withdraw it.
    void announce(const event::Send& send, uint64_t sign);
    void announce(const event::RmaTransfer& transfer, uint64_t sign);
    void announce(const record::Collective& collective, uint64_t sign);

    void apply(const record::Leave& leaving);
    void apply(const record::LeaveLocal& leaving);
    void apply(const record::Time& time);
    void apply(const record::LeaveNow&) { leave(1); }
    void apply(const record::Polls& polls);
    void apply(const record::CallTotals& totals);
    void apply(const event::Total& total);
    void apply(const event::Dropped& dropped);
    template <typename Record>
    void apply(const Record& record);

    Meanings& meanings_;
    Ticks clock_{};  ///< As recorded. It may step back, which `now_` never does.
    Ticks now_{};
    bool has_begun_ = false;
    bool has_started_mpi_ = false;
    Ticks begin_{};
    Ticks run_begin_{};
    Ticks left_mpi_{};
    Ticks mpi_{};
    Ticks carried_polling_{};  ///< Of sites that poll in turn: the time that did not fit into their own records.
    uint32_t open_mpi_calls_ = 0;
    CallSiteId enclosing_ = CallSiteId::none;
    std::vector<Frame> frames_;
    Table<RegionId, uint32_t> open_visits_;

    std::vector<Row> rows_;
    uint32_t last_totals_ = no_row;  ///< The row that a Total belongs to.
    Table<CallSiteId, RecentRow> recent_rows_;
    tsl::robin_map<uint64_t, uint32_t> row_numbers_;

    std::pair<CommId, CommId> recent_comm_{CommId::none, CommId::none};  ///< With its first alike.
    std::array<tsl::robin_map<uint64_t, Flow>, 2> peers_;                ///< Of messages, and of one-sided transfers.
    std::array<Flow, 65> sizes_{};
    tsl::robin_set<uint64_t> open_writes_;
};

}  // namespace commtrail::journal
