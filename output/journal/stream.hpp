// Appends one thread's records to its block in the live file. This is the tracer's hot path.
#pragma once

#include <memory>
#include <utility>

#include "output/journal/records.hpp"

namespace commtrail::journal {

class Writer;

class Stream {
public:
    /// A stream that forgets what it is given, for when recording is paused or has stopped.
    Stream();
    /// Starts the stream of `thread` in `section`, which may have served a thread that has ended.
    Stream(Writer& writer, StreamSection& section, uint32_t thread);

    [[gnu::always_inline]] void enter(CallSiteId call_site, Ticks now) {
        if (cursor_ >= enter_limit_) [[unlikely]]
            make_room();
        commit(put_enter(cursor_, call_site, now));
    }
    [[gnu::always_inline]] void leave(Ticks now) { put_timed<record::Leave>(now); }
    [[gnu::always_inline]] void leave_local(Ticks now) { put_timed<record::LeaveLocal>(now); }
    [[gnu::always_inline]] void set_time(Ticks now) { put_timed<record::Time>(now); }

    template <typename Record>
    [[gnu::always_inline]] void put(const Record& record) {
        if (cursor_ >= limit_) [[unlikely]]
            make_room();
        commit(put_record(cursor_, record));
    }

    /// The blocks of the collective that `call_site` has just begun.
    void put_blocks(std::span<const event::BlockSizes> runs, CallSiteId call_site);

    /// None in a stream that forgets. Call it just before putting the record that starts the request.
    RequestId new_request() {
        if (cursor_ >= limit_) [[unlikely]]
            make_room();
        if (writer_ == nullptr) [[unlikely]]
            return RequestId::none;
        return section_->block.last_request = RequestId{raw(section_->block.last_request) + 1};
    }

    /// Shows a poll as in progress, with no record yet.
    void begin_poll(CallSiteId call_site, Ticks now) {
        if (section_->polling != CallSiteId::none) [[unlikely]]
            make_room();
        section_->polling_since = now;
        publish(section_->polling, call_site);
        enter_limit_ = limit_ = nullptr;
    }
    /// Adds the poll in progress to the current run. False if a nested call has given it an Enter record already, or if
    /// the run has no room for its site.
    [[gnu::always_inline]] bool count_fruitless_poll(Ticks now, const PollSubject& subject) {
        const CallSiteId call_site = section_->polling;
        if (call_site == CallSiteId::none) [[unlikely]]
            return false;
        if (tally_ == nullptr || tally_->call_site != call_site) [[unlikely]] {
            if (!select_tally(subject, polls_from_many_sites() ? tallies_with_sites : section_->tallies.size()))
                return false;
        }
        PollTally& tally = *tally_;
        tally.last = now;
        tally.busy += now - section_->polling_since;
        widen(tally.subject.handle, subject.handle);
        widen(tally.subject.comm, subject.comm);
        widen(tally.subject.peer, subject.peer);
        widen(tally.subject.tag, subject.tag);
        publish(section_->polling, CallSiteId::none);
        publish(tally.polls, tally.polls + 1);
        return true;
    }

    /// Run after run has filled all tallies. Writing them out each time would fill the journal.
    bool polls_from_many_sites() const { return full_runs_ >= 4; }
    /// Counts the poll in progress for `function`, a call site without a site. The last tallies are kept for these.
    bool count_without_site(CallSiteId function, Ticks now, const PollSubject& subject);

    bool keeps_records() const { return writer_ != nullptr; }
    StreamSection& section() { return *section_; }
    /// Moves all records out of the section, so that another thread can have it. False if that failed.
    bool close();

private:
    /// Leaves one for each MPI function that polls.
    static constexpr size_t tallies_with_sites = 52;

    static void widen(uint64_t& seen, uint64_t now) {
        if (seen != now) seen = PollSubject::various;
    }

    Ticks advance(Ticks now) { return now - std::exchange(time_, now); }

    [[gnu::always_inline]] uint8_t* put_enter(uint8_t* at, CallSiteId call_site, Ticks now) {
        const Ticks elapsed = advance(now);
        return put_varint(put_varint(at, raw(call_site) + first_call_site_code), elapsed.value);
    }

    template <typename Record>
    [[gnu::always_inline]] void put_timed(Ticks now) {
        if (cursor_ >= limit_) [[unlikely]]
            make_room();
        Record record;
        record.elapsed = advance(now);
        commit(put_record(cursor_, record));
    }

    uint64_t number_of(RequestId id) { return requests_.encode(id); }
    template <typename Field>
    uint64_t number_of(Field field) {
        return to_number(field);
    }

    template <typename Record>
    [[gnu::always_inline]] uint8_t* put_record(uint8_t* at, const Record record) {
        static_assert(code_of<Record> != 0);
        *at++ = code_of<Record>;
        for_each_field(
            record, [&](auto field) __attribute__((always_inline)) { at = put_varint(at, number_of(field)); });
        return at;
    }

    uint8_t* records() const { return reinterpret_cast<uint8_t*>(section_ + 1); }

    [[gnu::always_inline]] void commit(uint8_t* end) {
        cursor_ = end;
        publish(section_->block.size, static_cast<uint32_t>(end - records()));
    }

    /// Turns open polls into records, and spills the block if it is full.
    void make_room();
    void settle_polls();
    void spill();
    void forget_from_now_on();
    void begin_block();
    bool select_tally(const PollSubject& subject, size_t most_tallies);

    uint8_t* cursor_ = nullptr;
    // Null while polls are open, so that one comparison finds both reasons to leave the hot path. The first is lower,
    // so that blocks end between calls.
    uint8_t* enter_limit_ = nullptr;
    uint8_t* limit_ = nullptr;
    StreamSection* section_ = nullptr;
    Ticks time_{};
    RequestCodec requests_;
    PollTally* tally_ = nullptr;
    uint32_t full_runs_ = 0;
    Writer* writer_ = nullptr;
    size_t block_size_ = 0;
    std::unique_ptr<uint64_t[]> scratch_;
    BlockListWriter block_lists_;
};

/// The calls that a run of polls stands for. `time` is that of the record before, and moves to the end of the run.
template <typename Visit>
void for_each_polled_call(std::span<const PollTally> tallies, Ticks& time, Visit&& visit) {
    Ticks run_end = time;
    for (const PollTally& tally : tallies) run_end = std::max(run_end, tally.last);
    for (size_t i = 0; i < tallies.size(); ++i) {
        const PollTally& tally = tallies[i];
        const Ticks begin = std::max(time, tally.first);
        const Ticks end = std::max(begin, i + 1 < tallies.size() ? tallies[i + 1].first : run_end);
        visit(record::Polls{tally.call_site, begin - time, end - begin, tally.polls, tally.busy});
        time = end;
    }
}

}  // namespace commtrail::journal
