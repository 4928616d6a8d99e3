#include "output/journal/decoder.hpp"

#include "output/journal/stream.hpp"

namespace commtrail::journal {
namespace {

/// The tracer records no deeper nesting than this.
constexpr size_t deepest = 1 << 16;

template <typename Type, typename... Types>
constexpr bool is_one_of = (std::is_same_v<Type, Types> || ...);

template <typename Field>
bool is_in_range(Field field) {
    if constexpr (std::is_same_v<Field, Operation>) return field <= Operation::destroy_handle;
    if constexpr (std::is_same_v<Field, SendMode>) return field <= SendMode::ready;
    if constexpr (std::is_same_v<Field, Direction>) return field <= Direction::receive;
    if constexpr (std::is_same_v<Field, RmaKind>) return field <= RmaKind::compare_and_swap;
    if constexpr (std::is_same_v<Field, RmaStage>) return field <= RmaStage::remote;
    if constexpr (std::is_same_v<Field, Access>) return field <= Access::read_write;
    if constexpr (std::is_same_v<Field, Whence>) return field <= Whence::end;
    return true;
}

template <typename Id>
bool is_below(Rank rank, const Table<Id, int32_t>& counts, Id id) {
    return counts.contains(id) && raw(rank) >= 0 && raw(rank) < counts[id];
}

/// A call announces its peer before MPI has checked it, and the job may die of that check.
template <typename Record>
[[gnu::always_inline]] inline bool names_a_real_peer(const Record& record, const PlacedJournal& process) {
    if constexpr (std::is_same_v<Record, event::Send>) {
        return is_below(record.to, process.peer_counts, record.comm) && raw(record.tag) >= 0;
    } else if constexpr (is_one_of<Record, event::Receive, event::Probe>) {
        return is_below(record.from, process.peer_counts, record.comm) && raw(record.tag) >= 0;
    } else if constexpr (std::is_base_of_v<event::CollectiveEnd, Record>) {
        return is_below(record.root, process.peer_counts, record.comm) || record.root == Rank::none ||
               record.root == Rank::root_self || record.root == Rank::root_this_group;
    } else if constexpr (requires { record.target; }) {
        return is_below(record.target, process.target_counts, record.window) ||
               (record.target == Rank::any && !std::is_same_v<Record, event::RmaTransfer>);
    } else if constexpr (std::is_same_v<Record, event::Counter>) {
        return process.journal.definitions.vocabulary.counters.contains(record.name);
    } else if constexpr (std::is_same_v<Record, event::Value>) {
        return process.journal.definitions.vocabulary.values.contains(record.name);
    } else {
        return true;
    }
}

}  // namespace

Decoder::Decoder(const PlacedJournal& process, uint32_t thread, Purpose purpose, size_t first_block)
    : process_(process),
      thread_(process.journal.threads.at(thread)),
      index_(thread),
      purpose_(purpose),
      next_block_(first_block),
      now_(process.begin()),
      careful_(first_block != 0 || !process.is_whole()) {
    usage_.resize(process.calls.size());
    for (const Notice& notice : process.journal.board) {
        if (notice.active) pending_.insert(notice.request);
    }
}

[[gnu::noinline]] void Decoder::grow_batch() {
    const size_t used = batch_size();
    batch_->resize(used + std::max<size_t>(used / 8, 16));
    first_ = batch_->data();
    next_ = first_ + used;
    room_end_ = first_ + batch_->size();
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

[[gnu::always_inline]] inline void Decoder::enter(PointId point, uint64_t polls, Ticks busy) {
    if (announced_) [[unlikely]] {
        // A callback runs inside the call. Whether the call fails is known only when it returns.
        frames_[depth_ - 1].held.assign(first_ + *announced_, next_);
        next_ = first_ + *announced_;
    }
    announced_.reset();
    if (depth_ == frames_.size()) [[unlikely]] {
        if (depth_ == deepest) throw Malformed();
        frames_.emplace_back();
    }
    Frame& frame = frames_[depth_++];
    const PlacedJournal::Call call = process_.calls.contains(point) ? process_.calls[point] : PlacedJournal::Call{};
    frame.point = point;
    frame.region = call.region;
    frame.is_mpi = call.is_mpi;
    frame.expects = frame.in_collective = false;
    frame.entered = now_;
    if (call.region == RegionId::none) [[unlikely]]
        return;
    emit(event::Enter{call.region, call.site, polls, busy});
    usage_[point].calls += std::max<uint64_t>(polls, 1);
    if (call.is_mpi) announced_ = batch_size();
}

[[gnu::noinline]] void Decoder::emit_held() {
    for (const Event& event : std::exchange(frames_[depth_ - 1].held, {})) {
        if (next_ == room_end_) grow_batch();
        *next_++ = {now_, event.body};
    }
}

[[gnu::always_inline]] inline void Decoder::release_held() {
    announced_.reset();
    if (depth_ == 0 || frames_[depth_ - 1].held.empty()) [[likely]]
        return;
    emit_held();
}

[[gnu::always_inline]] inline void Decoder::leave(bool unfinished, std::optional<Ticks> busy) {
    announced_.reset();
    if (depth_ == 0) [[unlikely]]
        return;  // Its Enter was in a block that is gone.
    const Frame& frame = frames_[--depth_];
    if (frame.in_collective && !unfinished) emit(frame.collective);
    if (frame.region == RegionId::none) [[unlikely]]
        return;
    emit(event::Leave{frame.region, unfinished});
    if (frame.is_mpi && (depth_ == 0 || !frames_[depth_ - 1].is_mpi)) {
        usage_[frame.point].time += busy.value_or(now_ - frame.entered);
    }
}

[[gnu::always_inline]] inline void Decoder::apply(const record::Time& time) {
    release_held();
    advance(time.elapsed);
}

[[gnu::always_inline]] inline void Decoder::apply(const record::Leave& leaving) {
    apply(record::Time{leaving.elapsed});
    leave(false);
}

[[gnu::always_inline]] inline void Decoder::apply(const record::LeaveNow&) { leave(false); }

void Decoder::apply(const record::Failed&) {
    if (announced_) next_ = first_ + *announced_;
    if (depth_ == 0) return;
    frames_[depth_ - 1].held.clear();
    frames_[depth_ - 1].in_collective = false;
}

void Decoder::apply(const record::Expect& expect) {
    if (depth_ == 0) return;
    frames_[depth_ - 1].expects = true;
    frames_[depth_ - 1].expected = expect;
}

void Decoder::apply(const record::Collective& collective) {
    if (depth_ == 0) return;
    frames_[depth_ - 1].in_collective = true;
    frames_[depth_ - 1].collective = static_cast<const event::CollectiveEnd&>(collective);
    emit(event::CollectiveBegin{});
}

void Decoder::apply(const record::Polls& polls) {
    advance(polls.elapsed);
    enter(polls.point, polls.polls, polls.busy);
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
    } else if constexpr (is_one_of<Body, event::Share, event::RmaCollectiveEnd, event::Value>) {
        if (depth_ == 0) return;
    }
    emit(event);
}

template <typename Record>
[[gnu::always_inline]] inline bool Decoder::translate(Record& record) const {
    bool is_sound = names_a_real_peer(record, process_);
    const auto translate_field = [&]<typename Field>(Field & field) __attribute__((always_inline)) {
        if constexpr (is_one_of<Field, CommId, WindowId, FileId, GroupId, NameId>) {
            field = process_.ids(field);
            is_sound &= field != Field::none;
        } else {
            is_sound &= is_in_range(field);
        }
    };
    for_each_field(record, translate_field);
    return is_sound;
}

template <typename Record>
[[gnu::always_inline]] inline void Decoder::take() {
    Record record;
    const auto take_field = [&]<typename Field>(Field & field) __attribute__((always_inline)) {
        if constexpr (std::is_same_v<Field, RequestId>) {
            field = requests_.decode(cursor_.varint());
        } else {
            field = from_number<Field>(cursor_.varint());
        }
    };
    for_each_field(record, take_field);
    if (translate(record)) apply(record);
}

void Decoder::decode_records(size_t limit) {
    while (!cursor_.at_end() && (announced_ || batch_size() < limit)) {
        switch (const uint64_t code = cursor_.varint()) {
#define COMMTRAIL_TAKE_RECORD(code, Record, ...) \
    case code: take<Record>(); break;
            COMMTRAIL_RECORDS(COMMTRAIL_TAKE_RECORD)
            default:
                if (code < first_point_code) throw Malformed();
                advance({cursor_.varint()});
                enter(static_cast<PointId>(code - first_point_code));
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
            while (depth_ > 0) {
                release_held();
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
        emit(event::Awaited{.comm = frame.expected.comm, .peer = frame.expected.from, .tag = frame.expected.tag});
    }
    if (frame.in_collective) {
        const event::CollectiveEnd& e = frame.collective;
        emit(event::Awaited{Kind::collective, e.operation, e.neighbourhood, e.in_place, e.comm, e.root, Tag::none,
                            RequestId::none, e.sent, e.received});
    }
    if (!frame.is_mpi || thread_.awaited.empty()) return;
    const tsl::robin_set<uint64_t> handles(thread_.awaited.begin(), thread_.awaited.end());
    for (const Notice& notice : process_.journal.board) {
        if (!notice.active || notice.request == RequestId::none || !handles.contains(notice.handle)) continue;
        emit(event::Awaited{Kind::request, notice.operation, false, false, process_.ids(notice.comm), notice.peer,
                            notice.tag, notice.request});
    }
}

void Decoder::finish() {
    finished_ = true;
    Ticks time = clock_;
    for_each_polled_call(thread_.tallies, time, [&](const record::Polls& polls) { apply(polls); });
    if (thread_.polling != PointId::none) {
        now_ = std::max(now_, thread_.polling_since);
        enter(thread_.polling);
    }
    if (depth_ > 0) {
        release_held();
        show_awaited(frames_[depth_ - 1]);
        now_ = std::max(now_, process_.end);
    }
    while (depth_ > 0) {
        release_held();
        // A region that encloses MPI_Finalize ends with the recording, and that is no fault.
        leave(frames_[depth_ - 1].is_mpi || !process_.journal.identity().finished);
    }
    if (index_ != 0 || process_.journal.running) return;
    now_ = std::max(now_, process_.end);
    emit(event::ProgramEnd{});
}

bool Decoder::read(std::vector<Event>& batch, size_t limit) {
    batch_ = &batch;
    first_ = next_ = batch.data();
    room_end_ = first_ + batch.size();
    if (!std::exchange(begun_, true) && index_ == 0) emit(event::ProgramBegin{});
    while (!finished_ && (announced_ || batch_size() < limit)) {
        try {
            if (cursor_.at_end() && !next_block()) finish();
            decode_records(limit);
        } catch (const Malformed&) {
            met_damage_ = careful_ = true;
            cursor_ = {};
            while (finished_ && depth_ > 0) leave(true);
        }
    }
    batch.resize(batch_size());
    if (purpose_ == Purpose::tools && !process_.clock.is_identity()) {
        for (Event& event : batch) event.time = process_.clock.to_trace(event.time);
    }
    return !batch.empty();
}

}  // namespace commtrail::journal
