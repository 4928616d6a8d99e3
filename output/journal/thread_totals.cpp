#include "output/journal/thread_totals.hpp"

#include "output/journal/translation.hpp"

namespace commtrail::journal {
namespace {

/// Its low bits depend on both halves, since a hash table looks at those only.
uint64_t pair_key(uint32_t first, uint32_t second) { return uint64_t{first} << 32 | (second + first * 40503U); }
uint32_t first_of(uint64_t key) { return static_cast<uint32_t>(key >> 32); }
uint32_t second_of(uint64_t key) { return static_cast<uint32_t>(key) - first_of(key) * 40503U; }

}  // namespace

[[gnu::always_inline]] inline void ThreadTotals::advance(Ticks elapsed) {
    clock_ += elapsed;
    now_ = std::max(now_, clock_);
}

[[gnu::noinline]] uint32_t ThreadTotals::find_row(CallSiteId call_site, CallSiteId enclosing) {
    if (!meanings_.callees.contains(call_site)) return no_row;
    if (!std::exchange(has_begun_, true)) begin_ = run_begin_ = left_mpi_ = now_;
    const auto [known, is_new] =
        row_numbers_.try_emplace(pair_key(raw(enclosing), raw(call_site)), static_cast<uint32_t>(rows_.size()));
    if (is_new) rows_.push_back({{.call_site = call_site, .enclosing = enclosing, .dropped = true}});
    recent_rows_.grow_to(call_site) = {enclosing, known->second};
    return known->second;
}

[[gnu::always_inline]] inline uint32_t ThreadTotals::row_of(CallSiteId call_site, CallSiteId enclosing) {
    if (recent_rows_.contains(call_site)) [[likely]] {
        const RecentRow recent = recent_rows_[call_site];
        if (recent.enclosing == enclosing && recent.row != no_row) [[likely]]
            return recent.row;
    }
    return find_row(call_site, enclosing);
}

[[gnu::always_inline]] inline bool ThreadTotals::starts_run(FunctionKind kind) const {
    return kind == FunctionKind::init || (kind == FunctionKind::session_init && !has_started_mpi_);
}

[[gnu::always_inline]] inline void ThreadTotals::enter(CallSiteId call_site, size_t bytes_left) {
    const uint32_t row = row_of(call_site, enclosing_);
    Frame& frame = frames_.emplace_back();
    frame.row = row;
    frame.bytes_left = bytes_left;
    frame.entered = now_;
    if (row == no_row) [[unlikely]]
        return;
    const Meanings::Callee callee = meanings_.callees[call_site];
    frame.kind = callee.kind;
    if (callee.kind == FunctionKind::user) {
        frame.mpi_before = mpi_;
        enclosing_ = call_site;
        ++open_visits_.grow_to(callee.region);
    } else if (open_mpi_calls_++ == 0 && !starts_run(callee.kind)) {
        rows_[row][Measure::computation] += (now_ - left_mpi_).value;
    }
}

void ThreadTotals::leave_region(const Frame& frame) {
    Row& row = rows_[frame.row];
    enclosing_ = row.totals.enclosing;
    if (--open_visits_[meanings_.callees[row.totals.call_site].region] != 0) return;  // Recursion counts once.
    row[Measure::inclusive] += (now_ - frame.entered).value;
    row[Measure::mpi_inside] += (mpi_ - frame.mpi_before).value;
}

[[gnu::always_inline]] inline void ThreadTotals::leave(uint64_t calls) {
    if (frames_.empty()) [[unlikely]]
        return;
    const Frame& frame = frames_.back();
    const Ticks length = now_ - frame.entered;
    if (frame.row != no_row) [[likely]] {
        record::CallTotals& totals = rows_[frame.row].totals;
        totals.calls += calls;
        totals.time += without(length, frame.inside);
        totals.longest = std::max(totals.longest, length);
        if (frame.kind == FunctionKind::user) {
            leave_region(frame);
        } else if (--open_mpi_calls_ == 0) {
            mpi_ += length;
            left_mpi_ = now_;
            if (starts_run(frame.kind) && calls != 0) [[unlikely]] {
                has_started_mpi_ = true;
                run_begin_ = now_;
            }
        }
    }
    frames_.pop_back();
    if (!frames_.empty()) frames_.back().inside += length;
}

void ThreadTotals::leave_all() {
    while (!frames_.empty()) leave(1);
}

[[gnu::always_inline]] inline void ThreadTotals::count(Measure measure, uint64_t amount) {
    if (!frames_.empty() && frames_.back().row != no_row) [[likely]]
        rows_[frames_.back().row][measure] += amount;
}

[[gnu::always_inline]] inline void ThreadTotals::count_peer(CommId comm, Rank to, bool one_sided, Flow flow) {
    if (comm != recent_comm_.first) [[unlikely]] {
        const auto alike = meanings_.first_alike.find(comm);
        recent_comm_ = {comm, alike != meanings_.first_alike.end() ? alike->second : CommId::none};
    }
    if (recent_comm_.second == CommId::none) return;
    Flow& sum = peers_[one_sided][pair_key(raw(recent_comm_.second), static_cast<uint32_t>(raw(to)))];
    sum = {sum.messages + flow.messages, sum.bytes + flow.bytes};
}

[[gnu::always_inline]] inline void ThreadTotals::announce(const event::Send& send, uint64_t sign) {
    const uint64_t bytes = sign * send.bytes.value;
    count(Measure::sent, bytes);
    count_peer(send.comm, send.to, false, {sign, bytes});
    Flow& size = sizes_[std::bit_width(send.bytes.value)];
    size = {size.messages + sign, size.bytes + bytes};
}

void ThreadTotals::announce(const event::RmaTransfer& transfer, uint64_t sign) {
    count(Measure::sent, sign * transfer.sent.value);
    count(Measure::received, sign * transfer.received.value);
    if (const auto window = meanings_.windows.find(transfer.window); window != meanings_.windows.end())
        count_peer(window->second, transfer.target, true, {sign, sign * (transfer.sent + transfer.received).value});
}

[[gnu::always_inline]] inline void ThreadTotals::announce(const record::Collective& collective, uint64_t sign) {
    count(Measure::sent, sign * collective.sent.value);
    count(Measure::received, sign * collective.received.value);
}

/// Few calls fail, so their records are read again, and no call has to remember what it has announced.
[[gnu::noinline]] void ThreadTotals::withdraw(std::string_view block) {
    if (frames_.empty()) return;
    Frame& frame = frames_.back();
    Cursor cursor(block.substr(block.size() - std::exchange(frame.bytes_left, 0)));
    for (bool is_announcing = true; is_announcing && !cursor.at_end();) {
        visit_record(cursor, [&]<typename Record>(const Record& record) {
            if constexpr (requires { announce(record, 1); }) {
                if (!frame.has_completed || std::is_same_v<Record, record::Collective>) announce(record, UINT64_MAX);
            }
            is_announcing = !is_one_of<Record, EnterRecord, record::Polls, record::Time, record::Failed>;
        });
    }
}

[[gnu::always_inline]] inline void ThreadTotals::apply(const record::Leave& leaving) {
    advance(leaving.elapsed);
    leave(1);
}

/// As in a stored trace, a short local call does not end the computation that leads to the next call.
[[gnu::always_inline]] inline void ThreadTotals::apply(const record::LeaveLocal& leaving) {
    constexpr Ticks longest_short{30'000};  // About 10 microseconds.
    advance(leaving.elapsed);
    const Ticks left_mpi = left_mpi_;
    const Frame* frame = open_mpi_calls_ == 1 ? &frames_.back() : nullptr;
    const bool is_short = frame != nullptr && frame->bytes_left != 0 && now_ - frame->entered <= longest_short;
    if (is_short) {
        count(Measure::computation, (left_mpi - frame->entered).value);
        count(Measure::in_gaps, (now_ - frame->entered).value);
    }
    leave(1);
    if (is_short) left_mpi_ = left_mpi;
}

[[gnu::always_inline]] inline void ThreadTotals::apply(const record::Time& time) {
    advance(time.elapsed);
    if (!frames_.empty()) frames_.back().has_completed = true;
}

void ThreadTotals::apply(const record::Polls& polls) {
    advance(polls.elapsed);
    const uint32_t number = row_of(polls.call_site, enclosing_);
    const Ticks begin = now_;
    advance(polls.span);
    if (number == no_row) return;
    Row& row = rows_[number];
    row.totals.calls += polls.polls;
    row.totals.time += polls.busy;
    row.totals.longest = std::max(row.totals.longest, now_ - begin);
    row[Measure::fruitless_polls] += polls.polls;
    row[Measure::polling] += polls.busy.value;
    if (!frames_.empty()) frames_.back().inside += polls.busy;
    if (open_mpi_calls_ != 0) return;
    carried_polling_ += polls.busy;
    const Ticks fitted = std::min(carried_polling_, now_ - begin);
    carried_polling_ = carried_polling_ - fitted;
    row[Measure::computation] += (now_ - left_mpi_ - fitted).value;
    mpi_ += polls.busy;
    left_mpi_ = now_;
}

void ThreadTotals::apply(const record::CallTotals& totals) {
    last_totals_ = row_of(totals.call_site, totals.enclosing);
    if (last_totals_ == no_row) return;
    Row& row = rows_[last_totals_];
    row.totals.calls += totals.calls;
    row.totals.time += totals.time;
    row.totals.longest = std::max(row.totals.longest, totals.longest);
}

void ThreadTotals::apply(const event::Total& total) {
    if (rows_.empty()) left_mpi_ = without(now_, {total.amount});
    if (last_totals_ != no_row && total.measure <= Measure::in_gaps) rows_[last_totals_][total.measure] += total.amount;
}

void ThreadTotals::apply(const event::Dropped& dropped) {
    has_begun_ = true;
    has_started_mpi_ = dropped.run < dropped.length;
    begin_ = without(now_, dropped.length);
    run_begin_ = without(now_, dropped.run);
    left_mpi_ = now_;
}

template <typename Record>
[[gnu::always_inline]] inline void ThreadTotals::apply(const Record& record) {
    if constexpr (requires { announce(record, 1); }) {
        announce(record, 1);
    } else if constexpr (std::is_same_v<Record, event::Receive>) {
        if (!is_unknown(record.bytes)) count(Measure::received, record.bytes.value);
    } else if constexpr (std::is_same_v<Record, event::CollectiveEnd>) {
        announce(record::Collective{record}, 1);
    } else if constexpr (std::is_same_v<Record, event::IoBegin>) {
        if (record.write) open_writes_.insert(record.id);
    } else if constexpr (std::is_same_v<Record, event::IoComplete>) {
        count(open_writes_.erase(record.id) != 0 ? Measure::sent : Measure::received, record.bytes.value);
    } else if constexpr (std::is_same_v<Record, event::PeerTotals>) {
        count_peer(record.comm, record.to, record.one_sided, {record.messages, record.bytes.value});
    } else if constexpr (std::is_same_v<Record, event::SizeTotals>) {
        Flow& size = sizes_[std::bit_width(record.bytes.value / std::max<uint64_t>(record.messages, 1))];
        size = {size.messages + record.messages, size.bytes + record.bytes.value};
    } else if constexpr (std::is_same_v<Record, event::CommDestroy>) {
        if (meanings_.first_alike.contains(record.comm)) meanings_.freed.insert(record.comm);
    } else if constexpr (std::is_same_v<Record, event::WindowDestroy>) {
        if (meanings_.windows.contains(record.window)) meanings_.freed.insert(record.window);
    } else if constexpr (std::is_same_v<Record, event::FileClose>) {
        if (meanings_.files.contains(record.file)) meanings_.freed.insert(record.file);
    }
}

void ThreadTotals::add(const BlockHeader& header, std::string_view records) try {
    clock_ = header.time;
    advance({});
    for (Frame& frame : frames_) frame.bytes_left = 0;
    Cursor cursor(records);
    const auto visit = [&]<typename Record>(const Record& record) __attribute__((always_inline)) {
        if constexpr (std::is_same_v<Record, EnterRecord>) {
            advance(record.elapsed);
            enter(record.call_site, cursor.left());
        } else if constexpr (std::is_same_v<Record, record::Failed>) {
            withdraw(records);
        } else {
            apply(record);
        }
    };
    while (!cursor.at_end()) visit_record(cursor, visit);
} catch (const Malformed&) {
    return;  // As for the decoder, the rest of the block is lost.
}

std::string ThreadTotals::records() {
    // An open call has its time so far in the totals. It is entered again after them, and counts when it is left.
    std::vector<CallSiteId> open;
    open.reserve(frames_.size());
    for (const Frame& frame : frames_)
        open.push_back(frame.row != no_row ? rows_[frame.row].totals.call_site : CallSiteId::none);
    while (!frames_.empty()) leave(0);

    std::string out;
    const auto since = [&](Ticks time) { return has_begun_ ? now_ - time : Ticks{}; };
    append_record(out, event::Dropped{since(begin_), since(run_begin_)});
    append_record(out, event::Total{Measure::computation, since(left_mpi_).value});
    for (const Row& row : rows_) {
        append_record(out, row.totals);
        for (size_t measure = 0; measure < row.sums.size(); ++measure) {
            if (row.sums[measure] != 0)
                append_record(out, event::Total{static_cast<Measure>(measure), row.sums[measure]});
        }
    }
    for (const bool one_sided : {false, true}) {
        for (const auto& [key, flow] : peers_[one_sided]) {
            if (flow.messages == 0) continue;
            append_record(
                out,
                event::PeerTotals{
                    CommId{first_of(key)}, static_cast<Rank>(second_of(key)), one_sided, flow.messages, {flow.bytes}});
        }
    }
    for (const Flow& size : sizes_) {
        if (size.messages != 0) append_record(out, event::SizeTotals{size.messages, {size.bytes}});
    }
    for (const CallSiteId call_site : open) {
        append_record(out, EnterRecord{call_site});
        enter(call_site, 0);
    }
    return out;
}

}  // namespace commtrail::journal
