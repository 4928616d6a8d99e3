// Turns the blocks of one thread into events.
#pragma once

#include <tsl/robin_set.h>

#include "output/journal/placed_journal.hpp"
#include "output/journal/records.hpp"
#include "output/stream/trace.hpp"

namespace commtrail::journal {

class Decoder : public EventReader {
public:
    enum class Purpose {
        tools,    ///< Times are on the trace's clock.
        archive,  ///< Times are on the process's own, and ReceivePost has its arguments only if it never completes.
    };
    struct Usage {
        uint64_t calls = 0;
        Ticks time{};  ///< In MPI, counting a call within a call once.

        void operator+=(const Usage& other) {
            calls += other.calls;
            time += other.time;
        }
    };

    /// Starts at the thread's block number `first_block`, counted among those that are there.
    Decoder(const PlacedJournal& process, uint32_t thread, Purpose purpose, size_t first_block = 0);
    Decoder(const Decoder&) = delete;
    Decoder& operator=(const Decoder&) = delete;
    bool read(std::vector<Event>& batch, size_t limit) override;

    /// Adds the MPI calls that have been read so far.
    void add_usage_to(std::map<RegionId, Usage>& usage) const;
    /// The time of the last event so far, on the process's own clock.
    Ticks now() const { return now_; }
    /// Whether a block without a checksum held bytes that are no records.
    bool met_damage() const { return met_damage_; }

private:
    struct Callee : PlacedJournal::Call {
        Usage usage{};
        bool bounds_totals = false;   ///< It is a user region, or it starts or ends MPI.
        event::CallTotals counted{};  ///< Its short calls that no event has told of yet.
    };
    struct Frame {
        Callee* callee = nullptr;
        bool is_in_mpi = false;  ///< It is a call that MPI's callback makes, whose time the enclosing one has.
        bool expects = false;
        bool in_collective = false;
        Ticks entered{};
        record::ExpectInto expected{};
        event::CollectiveEnd collective{};
    };

    bool next_block();
    void decode_records();
    bool is_in_call() const { return top_ != frames_.data(); }
    bool wants_more() const { return announced_ != nullptr || next_ < enough_; }
    void deepen();
    void finish();
    void advance(Ticks elapsed);
    template <typename Body>
    void emit(const Body& body);
    template <typename Record>
    void take(Cursor& cursor);

    template <typename Body>
    void apply(const Body& body);
    void apply(const record::Leave& leave);
    void apply(const record::Time& time);
    void apply(const record::LeaveNow&);
    void apply(const record::LeaveLocal& leave);
    void apply(const record::Failed&);
    void apply(const record::Expect& expect) { apply(record::ExpectInto{expect}); }
    void apply(const record::ExpectInto& expect);
    void apply(const record::CallTotals& totals);
    void apply(const BlockRepeat& repeat);
    void apply(const record::Collective& collective);
    void apply(const record::Polls& polls);
    static void apply(const Sample&) { throw Malformed(); }  ///< Samples have a stream of their own.
    bool start(RequestId request);
    bool complete(RequestId request);
    void enter(CallSiteId call_site, uint64_t polls = 0, Ticks busy = {});
    void leave(bool unfinished, std::optional<Ticks> busy = {});
    void settle_announcements(size_t nested);
    void withdraw(Event* first);
    void emit_counted();
    Callee& callee_of(CallSiteId call_site) { return callees_[std::min<size_t>(raw(call_site), call_sites_)]; }
    void grow_batch();

    void resize_batch(size_t size);
    void show_awaited(const Frame& frame);

    const PlacedJournal& process_;
    const ThreadJournal& thread_;
    uint32_t index_;
    Purpose purpose_;
    size_t next_block_;
    std::optional<uint32_t> sequence_;
    std::string buffer_;
    Cursor cursor_;
    RequestCodec requests_;
    Ticks clock_{};  ///< As recorded. It may step back, which `now_` never does.
    Ticks now_{};
    /// The first stands for what is outside all calls.
    std::vector<Frame> frames_{1};
    Frame* top_ = frames_.data();
    std::vector<Event>* batch_ = nullptr;

    Event* next_ = nullptr;
    Event* room_end_ = nullptr;
    Event* enough_ = nullptr;  ///< Where the batch is as long as was asked for, or else `room_end_`.
    size_t limit_ = 0;
    /// Where the innermost call's announcements start in the batch, while it may yet fail. Else null.
    Event* announced_ = nullptr;
    bool careful_;  ///< Records may be missing, so each completion is checked against its start.
    tsl::robin_set<RequestId> active_;
    tsl::robin_set<RequestId> pending_;
    std::vector<Callee> callees_;  ///< By call_site. The last stands for a call_site whose definition is lost.
    size_t call_sites_;
    Ticks longest_counted_;
    std::vector<Callee*> counting_;  ///< Those with something `counted`.
    BlockListReader block_lists_;
    bool begun_ = false;
    bool finished_ = false;
    bool met_damage_ = false;
};

}  // namespace commtrail::journal
