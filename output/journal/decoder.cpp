#include "output/journal/decoder.hpp"

#include <cmath>

#include "output/journal/stream.hpp"
#include "output/journal/translation.hpp"

namespace commtrail::journal {
namespace {

/// The tracer records no deeper nesting than this.
constexpr size_t deepest = 1 << 16;
/// A local call that takes longer is an event.
constexpr double longest_counted_ns = 10'000;

/// Reads on to the end of the call that the cursor is `nested` calls inside of.
bool will_fail(const ThreadJournal& thread, size_t next_block, Cursor cursor, size_t nested) try {
    for (std::string buffer;;) {
        while (cursor.at_end()) {
            if (next_block == thread.blocks.size()) return false;
            cursor = Cursor(thread.blocks[next_block++].load(buffer).value_or(""));
        }
        const uint64_t code = cursor.varint();
        for (size_t fields = field_count(code); fields > 0; --fields) cursor.varint();
        if (code >= first_call_site_code) ++nested;
        if (code == code_of<record::Failed> && nested == 0) return true;
        if (ends_call(code) && nested-- == 0) return false;
    }
} catch (const Malformed&) {
    return false;
}

}  // namespace

Decoder::Decoder(const PlacedJournal& process, uint32_t thread, Purpose purpose, size_t first_block)
    : process_(process),
      thread_(process.journal.threads.at(thread)),
      index_(thread),
      purpose_(purpose),
      next_block_(first_block),
      now_(process.begin()),
      careful_(first_block != 0 || !process.is_whole()),
      call_sites_(process.calls.size()),
      longest_counted_{static_cast<uint64_t>(std::llround(longest_counted_ns * process.ticks_per_nanosecond()))} {
    for (const PlacedJournal::Call& call : process.calls)
        callees_.push_back({call, {}, !call.is_mpi || call.bounds_run});
    top_->callee = &callees_.emplace_back();
    for (const OpenHandle& entry : process.journal.open_handles) {
        if (entry.active) pending_.insert(entry.request);
    }
}

void Decoder::add_usage_to(std::map<RegionId, Usage>& usage) const {
    for (const Callee& callee : callees_) {
        if (callee.is_mpi && callee.usage.calls != 0) usage[callee.region] += callee.usage;
    }
}

void Decoder::resize_batch(size_t size) {
    const ptrdiff_t used = next_ - batch_->data();
    const ptrdiff_t announced = announced_ != nullptr ? next_ - announced_ : -1;
    batch_->resize(size);
    next_ = batch_->data() + used;
    if (announced >= 0) announced_ = next_ - announced;
    room_end_ = batch_->data() + size;
    enough_ = batch_->data() + std::min(limit_, size);
}

[[gnu::noinline]] void Decoder::grow_batch() {
    resize_batch(batch_->size() + std::max<size_t>(batch_->size() / 8, 16));
}

[[gnu::noinline]] void Decoder::deepen() {
    const size_t depth = frames_.size() - 1;
    if (depth == deepest) throw Malformed();
    frames_.emplace_back();
    top_ = &frames_[depth];
}

template <typename Body>
[[gnu::always_inline]] inline void Decoder::emit(const Body& body) {
    if (next_ == room_end_) [[unlikely]]
        grow_batch();
    // In place: an event that is put together on the stack and then copied stalls the processor.
    next_->time = now_;
    new (&next_++->body) Event::Body(std::in_place_type<Body>, body);
}

[[gnu::always_inline]] inline void Decoder::advance(Ticks elapsed) {
    clock_ += elapsed;
    now_ = std::max(now_, clock_);
}

void Decoder::withdraw(Event* first) {
    next_ = std::remove_if(first, next_,
                           [](const Event& event) { return !std::holds_alternative<event::Argument>(event.body); });
}

[[gnu::noinline]] void Decoder::emit_counted() {
    for (Callee* callee : counting_) emit(std::exchange(callee->counted, {}));
    counting_.clear();
}

/// A callback runs inside the call, and whether that fails stands after the callback's records. The cursor is `nested`
/// calls further in.
[[gnu::noinline]] void Decoder::settle_announcements(size_t nested) {
    Event* const first = std::exchange(announced_, nullptr);
    if (first != next_ && will_fail(thread_, next_block_, cursor_, nested)) withdraw(first);
}

[[gnu::always_inline]] inline void Decoder::enter(CallSiteId call_site, uint64_t polls, Ticks busy) {
    if (announced_ != nullptr) [[unlikely]]
        settle_announcements(polls == 0 ? 1 : 0);
    if (top_ == &frames_.back()) [[unlikely]]
        deepen();
    Callee& callee = callee_of(call_site);
    if (callee.bounds_totals && !counting_.empty()) [[unlikely]]
        emit_counted();
    const bool is_in_mpi = top_->callee->is_mpi;
    Frame& frame = *++top_;
    frame.callee = &callee;
    frame.is_in_mpi = is_in_mpi;
    frame.expects = frame.in_collective = false;
    frame.entered = now_;
    if (callee.region == RegionId::none) [[unlikely]]
        return;
    emit(event::Enter{callee.region, callee.site, polls, busy});
    callee.usage.calls += std::max<uint64_t>(polls, 1);
    if (callee.is_mpi) announced_ = next_;
}

[[gnu::always_inline]] inline void Decoder::leave(bool unfinished, std::optional<Ticks> busy) {
    announced_ = nullptr;
    if (!is_in_call()) [[unlikely]]
        return;  // Its Enter was in a block that is gone.
    const Frame& frame = *top_--;
    Callee& callee = *frame.callee;
    if (frame.in_collective && !unfinished) emit(frame.collective);
    if (!callee.is_mpi && !counting_.empty()) [[unlikely]]
        emit_counted();
    if (callee.region == RegionId::none) [[unlikely]]
        return;
    if (!frame.is_in_mpi) callee.usage.time += busy.value_or(now_ - frame.entered);
    emit(event::Leave{callee.region, unfinished});
}

[[gnu::always_inline]] inline void Decoder::apply(const record::Time& time) {
    announced_ = nullptr;
    advance(time.elapsed);
}

[[gnu::always_inline]] inline void Decoder::apply(const record::Leave& leaving) {
    apply(record::Time{leaving.elapsed});
    leave(false);
}

[[gnu::always_inline]] inline void Decoder::apply(const record::LeaveNow&) { leave(false); }

[[gnu::always_inline]] inline void Decoder::apply(const record::LeaveLocal& leaving) {
    const bool is_bare = announced_ == next_ && !top_->is_in_mpi;  // Its Enter is the last event.
    apply(record::Time{leaving.elapsed});
    const Ticks time = now_ - top_->entered;
    if (!is_bare || time > longest_counted_) return leave(false);
    --next_;
    Callee& callee = *(top_--)->callee;
    callee.usage.time += time;
    event::CallTotals& counted = callee.counted;
    if (counted.calls++ == 0) [[unlikely]] {
        counted.region = callee.region;
        counted.site = callee.site;
        counting_.push_back(&callee);
    }
    counted.time += time;
    counted.longest = std::max(counted.longest, time);
}

void Decoder::apply(const record::Failed&) {
    if (announced_ != nullptr) withdraw(announced_);
    if (is_in_call()) top_->in_collective = false;
}

void Decoder::apply(const record::CallTotals& totals) {
    Callee& callee = callee_of(totals.call_site);
    callee.usage += {totals.calls, totals.time};
    emit(event::CallTotals{callee.region, callee.site, callee_of(totals.enclosing).region, totals.dropped, totals.calls,
                           totals.time, totals.longest});
}

void Decoder::apply(const BlockRepeat& repeat) {
    for (const event::BlockSizes& run : block_lists_.expand(repeat)) {
        if (is_in_call()) emit(run);
    }
}

[[gnu::always_inline]] inline void Decoder::apply(const record::ExpectInto& expect) {
    if (!is_in_call()) return;
    top_->expects = true;
    top_->expected = expect;
}

[[gnu::always_inline]] inline void Decoder::apply(const record::Collective& collective) {
    if (!is_in_call()) return;
    top_->in_collective = true;
    top_->collective = static_cast<const event::CollectiveEnd&>(collective);
    emit(event::CollectiveBegin{});
}

void Decoder::apply(const record::Polls& polls) {
    advance(polls.elapsed);
    enter(polls.call_site, polls.polls, polls.busy);
    advance(polls.span);
    leave(false, polls.busy);
}

bool Decoder::start(RequestId request) { return request != RequestId::none && active_.insert(request).second; }

bool Decoder::complete(RequestId request) {
    if (raw(request) >> request_thread_shift == index_) return active_.erase(request) != 0;
    return process_.journal.holds_start_of(request);
}

template <typename Body>
[[gnu::always_inline]] inline void Decoder::apply(const Body& body) {
    Body event = body;
    if constexpr (std::is_same_v<Body, event::BlockSizes>) block_lists_.add(body);
    if constexpr (std::is_same_v<Body, event::ReceivePost>) {
        if (purpose_ == Purpose::archive && (pending_.empty() || !pending_.contains(body.request)))
            event = {.request = body.request};
    }
    if constexpr (is_one_of<Body, event::Send, event::Receive>) {
        if (careful_ && body.request != RequestId::none) [[unlikely]] {
            const bool is_paired = std::is_same_v<Body, event::Send> ? start(body.request) : complete(body.request);
            if (!is_paired) event.request = RequestId::none;  // The message is real all the same.
        }
    } else if constexpr (is_one_of<Body, event::ReceivePost, event::CollectiveBegin>) {
        if (careful_ && !start(body.request)) return;
    } else if constexpr (is_one_of<Body, event::SendComplete, event::RequestCancelled, event::CollectiveEnd>) {
        if (careful_ && !complete(body.request)) return;
    } else if constexpr (is_one_of<Body, event::BlockSizes, event::RmaCollectiveEnd, event::Value, event::Argument>) {
        if (!is_in_call()) return;
    }
    emit(event);
}

template <typename Record>
[[gnu::always_inline]] inline void Decoder::take(Cursor& cursor) {
    Record record;
    const auto take_field = [&]<typename Field>(Field & field) __attribute__((always_inline)) {
        if constexpr (std::is_same_v<Field, RequestId>) {
            field = requests_.decode(cursor.varint());
        } else {
            field = from_number<Field>(cursor.varint());
        }
    };
    for_each_field(record, take_field);
    cursor_ = cursor;
    if (translate(record, process_)) apply(record);
}

void Decoder::decode_records() {
    // The copy stays in registers. The member would be loaded again after each event that is stored.
    for (Cursor cursor = cursor_; !cursor.at_end() && wants_more();) {
        switch (const uint64_t code = cursor.varint()) {
#define COMMTRAIL_TAKE_RECORD(code, Record, ...) \
    case code: take<Record>(cursor); break;
            COMMTRAIL_RECORDS(COMMTRAIL_TAKE_RECORD)
            default:
                if (code < first_call_site_code) throw Malformed();
                advance({cursor.varint()});
                cursor_ = cursor;
                enter(static_cast<CallSiteId>(code - first_call_site_code));
        }
    }
}

bool Decoder::next_block() {
    while (next_block_ < thread_.blocks.size()) {
        const Block& block = thread_.blocks[next_block_++];
        const std::optional<std::string_view> records = block.load(buffer_);
        if (!records) {
            careful_ = true;
            continue;
        }
        const bool follows_a_gap = sequence_ && *sequence_ + 1 != block.header.sequence;
        if (follows_a_gap) {
            while (is_in_call()) {
                leave(true);
            }
            emit(event::Recording{false});
        }
        clock_ = block.header.time;
        advance({});
        if (follows_a_gap) emit(event::Recording{true});
        sequence_ = block.header.sequence;
        cursor_ = Cursor(*records);
        requests_ = {};
        return true;
    }
    return false;
}

void Decoder::show_awaited(const Frame& frame) {
    using Kind = event::Awaited::Kind;
    if (frame.expects) {
        const record::ExpectInto& e = frame.expected;
        emit(event::Awaited{.comm = e.comm, .peer = e.from, .tag = e.tag, .received = e.room});
    }
    if (frame.in_collective) {
        const event::CollectiveEnd& e = frame.collective;
        emit(event::Awaited{Kind::collective, e.operation, e.neighbourhood, e.in_place, e.comm, e.root, Tag::none,
                            RequestId::none, e.sent, e.received});
    }
    if (!frame.callee->is_mpi || thread_.awaited.empty()) return;
    const tsl::robin_set<uint64_t> handles(thread_.awaited.begin(), thread_.awaited.end());
    for (const OpenHandle& entry : process_.journal.open_handles) {
        if (!entry.active || entry.request == RequestId::none || !handles.contains(entry.handle)) continue;
        const Bytes room{entry.kind == OpenHandle::Kind::receive ? entry.collectives : 0};
        emit(event::Awaited{Kind::request,
                            entry.operation,
                            false,
                            false,
                            process_.ids(entry.comm),
                            entry.peer,
                            entry.tag,
                            entry.request,
                            {},
                            room});
    }
}

void Decoder::finish() {
    finished_ = true;
    Ticks time = clock_;
    for_each_polled_call(thread_.tallies, time, [&](const record::Polls& polls) { apply(polls); });
    if (thread_.polling != CallSiteId::none) {
        now_ = std::max(now_, thread_.polling_since);
        enter(thread_.polling);
    }
    if (is_in_call()) {
        show_awaited(*top_);
        now_ = std::max(now_, process_.end);
    }
    while (is_in_call()) {
        // A region that encloses MPI_Finalize ends with the recording, and that is no fault.
        leave(top_->callee->is_mpi || !process_.journal.identity().finished);
    }
    emit_counted();
    if (index_ != 0 || process_.journal.running) return;
    now_ = std::max(now_, process_.end);
    emit(event::ProgramEnd{});
}

bool Decoder::read(std::vector<Event>& batch, size_t limit) {
    batch_ = &batch;
    limit_ = limit;
    next_ = batch.data();
    announced_ = nullptr;
    resize_batch(batch.size());
    if (!std::exchange(begun_, true) && index_ == 0) emit(event::ProgramBegin{});
    while (!finished_ && (wants_more() || next_ - batch.data() < static_cast<ptrdiff_t>(limit))) {
        if (next_ == room_end_) grow_batch();
        try {
            if (cursor_.at_end() && !next_block()) finish();
            decode_records();
        } catch (const Malformed&) {
            met_damage_ = careful_ = true;
            cursor_ = {};
            while (finished_ && is_in_call()) leave(true);
        }
    }
    batch.resize(static_cast<size_t>(next_ - batch.data()));
    if (purpose_ == Purpose::tools && !process_.clock.is_identity()) {
        for (Event& event : batch) event.time = process_.clock.to_trace(event.time);
    }
    return !batch.empty();
}

}  // namespace commtrail::journal
