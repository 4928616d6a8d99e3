#include "output/journal/stream.hpp"

#include "output/journal/writer.hpp"

namespace commtrail::journal {
namespace {

constexpr size_t room_for_a_call = 512;
/// A run of polls and the Enter after it are committed together, wherever the block stands.
constexpr size_t room_for_polls = (std::tuple_size_v<decltype(StreamSection::tallies)> + 2) * longest_record;

}  // namespace

Stream::Stream() { forget_from_now_on(); }

Stream::Stream(Writer& writer, StreamSection& section, uint32_t thread)
    : section_(&section), writer_(&writer), block_size_(writer.block_size()) {
    section.polling = CallSiteId::none;
    section.tally_count = section.awaited_count = 0;
    publish(section.block.size, 0);
    section.block = {.stream = thread, .last_request = RequestId{uint64_t{thread} << request_thread_shift}};
    begin_block();
    publish(section.kind, SectionKind::stream);
}

void Stream::forget_from_now_on() {
    writer_ = nullptr;
    block_size_ = room_for_a_call;
    const size_t bytes = sizeof(StreamSection) + block_size_ + room_for_a_call + room_for_polls;
    scratch_ = std::make_unique<uint64_t[]>(bytes / sizeof(uint64_t) + 1);
    section_ = new (scratch_.get()) StreamSection;
    begin_block();
}

void Stream::begin_block() {
    static_assert(Writer::largest_block + room_for_a_call + room_for_polls <= block_capacity);
    BlockHeader& block = section_->block;
    block.time = time_;
    block.request_before = block.last_request;
    if (writer_ != nullptr) block.clock = writer_->sample_clock();
    requests_ = {};
    cursor_ = records();
    enter_limit_ = cursor_ + block_size_;
    limit_ = enter_limit_ + room_for_a_call;
}

void Stream::spill() {
    BlockHeader& block = section_->block;
    const BlockHeader full = block;
    // After a failure the block stays in the live file, where recovery finds it.
    if (writer_ != nullptr && !writer_->spill(full, records())) return forget_from_now_on();
    if (block.sequence != full.sequence) return;  // A signal handler's MPI call has spilled it meanwhile.
    publish(block.size, 0);
    publish(block.sequence, block.sequence + 1);
    begin_block();
}

void Stream::settle_polls() {
    uint8_t* at = cursor_;
    if (tally_ != nullptr) {
        for_each_polled_call(std::span(section_->tallies).first(section_->tally_count), time_,
                             [&](const record::Polls& polls) { at = put_record(at, polls); });
    }
    if (section_->polling != CallSiteId::none) at = put_enter(at, section_->polling, section_->polling_since);
    publish(section_->polling, CallSiteId::none);
    commit(at);
    full_runs_ = section_->tally_count == section_->tallies.size() ? full_runs_ + 1 : 0;
    publish(section_->tally_count, 0);
    tally_ = nullptr;
    enter_limit_ = records() + block_size_;
    limit_ = enter_limit_ + room_for_a_call;
}

void Stream::put_blocks(std::span<const event::BlockSizes> runs, CallSiteId call_site) {
    block_lists_.write(runs, raw(call_site), section_->block.sequence, [&](const auto& record) { put(record); });
}

void Stream::make_room() {
    if (limit_ == nullptr) settle_polls();
    if (cursor_ >= enter_limit_) spill();
}

bool Stream::select_tally(const PollSubject& subject, size_t most_tallies) {
    StreamSection& live = *section_;
    // Sites that poll in turn are found at the first try.
    const size_t next = tally_ == nullptr ? 0 : static_cast<size_t>(tally_ - live.tallies.data()) + 1;
    for (size_t i = 0; i < live.tally_count; ++i) {
        PollTally& tally = live.tallies[next + i < live.tally_count ? next + i : next + i - live.tally_count];
        if (tally.call_site != live.polling) continue;
        tally_ = &tally;
        return true;
    }
    if (live.tally_count >= most_tallies) return false;
    if (live.tally_count == 0) live.tallies_at = live.position();
    tally_ = &live.tallies[live.tally_count];
    *tally_ = {.call_site = live.polling, .first = live.polling_since, .last = live.polling_since, .subject = subject};
    publish(live.tally_count, live.tally_count + 1);
    return true;
}

bool Stream::count_without_site(CallSiteId function, Ticks now, const PollSubject& subject) {
    if (section_->polling == CallSiteId::none) return false;
    publish(section_->polling, function);
    return select_tally(subject, section_->tallies.size()) && count_fruitless_poll(now, subject);
}

bool Stream::close() {
    settle_polls();
    if (section_->block.size > 0) spill();
    if (writer_ != nullptr) publish(section_->kind, SectionKind::unused);
    return writer_ != nullptr;
}

}  // namespace commtrail::journal
