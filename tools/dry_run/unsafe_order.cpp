#include "tools/dry_run/unsafe_order.hpp"

#include <algorithm>
#include <utility>

namespace commtrail::checking {
namespace {

using dry_run::Suspect;

constexpr uint64_t margins_in_window = 8;

}  // namespace

UnsafeOrder::UnsafeOrder(const Definitions& definitions, const FunctionKinds& kinds, Options options, Report report)
    : definitions_(definitions),
      kinds_(kinds),
      options_(options),
      report_(std::move(report)),
      run_(definitions.processes.size()),
      margin_(2048 + 8 * definitions.processes.size()),
      next_run_(margins_in_window * margin_) {
    ranks_.resize(definitions.processes.size());
    for (const Location& location : definitions.locations) ++ranks_[location.rank].threads;
}

void UnsafeOrder::add(WorldRank rank, Ticks time, const event::SendComplete& /*complete*/) {
    RankState& state = ranks_[rank];
    std::vector<Mark>& marks = state.unsure_completions;
    state.open_sends = std::max<int64_t>(state.open_sends - 1, 0);
    if (state.open_sends > 0) return mark(rank, marks, time);
    if (!marks.empty() && marks.back().time == time) marks.pop_back();
}

void UnsafeOrder::mark(WorldRank rank, std::vector<Mark>& marks, Ticks time) {
    if (ranks_[rank].threads != 1 || (!marks.empty() && marks.back().time == time)) return;
    marks.push_back({time, time, serial_});
    count(1);
}

/// Spans that overlap become one.
void UnsafeOrder::add_open_wildcard(WorldRank rank, Ticks posted, Ticks received) {
    if (ranks_[rank].threads != 1) return;
    std::vector<Mark>& spans = ranks_[rank].open_wildcards;
    for (; !spans.empty() && spans.back().until >= posted; spans.pop_back()) {
        posted = std::min(posted, spans.back().time);
        received = std::max(received, spans.back().until);
    }
    spans.push_back({posted, received, serial_});
}

/// A rank with several threads never waits here: another thread might have received the message.
void UnsafeOrder::insert(WorldRank rank, const Wait& wait) {
    if (!ranks_.contains(rank) || ranks_[rank].threads != 1) return;
    // Waits come nearly in the order of time.
    constexpr size_t furthest_back = 16;
    std::vector<Wait>& waits = run_.lanes[rank].waits;
    const size_t lowest = waits.size() - std::min(waits.size(), furthest_back);
    size_t place = waits.size();
    while (place > lowest && waits[place - 1].position > wait.position) --place;
    if (place > 0 && waits[place - 1].position > wait.position) {
        ranks_[rank].is_sorted = false;
        place = waits.size();
    }
    waits.insert(waits.begin() + static_cast<ptrdiff_t>(place), wait)->note.serial = serial_;
}

void UnsafeOrder::move_window() {
    judge_until(serial_ - margin_);
    const uint64_t first_kept = judged_ - margin_;
    next_run_ = first_kept + margins_in_window * margin_;
    for (size_t index = 0; index < ranks_.size(); ++index) {
        RankState& state = ranks_[static_cast<WorldRank>(index)];
        const auto forget = [&](Ticks time) {
            state.forgotten_until = std::max(state.forgotten_until, time + Ticks{1});
        };
        const auto drop = [](auto& items, auto&& is_old) {
            // Otherwise each rank would keep the room that it needed when it was the busiest.
            const bool has_spare_room = items.capacity() > 4 * items.size() + 64;
            std::erase_if(items, is_old);
            if (has_spare_room) items.shrink_to_fit();
        };
        drop(run_.lanes[static_cast<WorldRank>(index)].waits, [&](const Wait& wait) {
            if (wait.note.serial < first_kept && wait.note.is_choice) forget({wait.position});
            return wait.note.serial < first_kept;
        });
        for (std::vector<Mark>* marks : {&state.hidden_choices, &state.unsure_completions, &state.open_wildcards}) {
            drop(*marks, [&](const Mark& mark) {
                if (mark.serial < first_kept) forget(mark.until);
                return mark.serial < first_kept;
            });
        }
    }
    while (!meetings_.empty() && meetings_.front().first < first_kept) meetings_.pop_front();
}

void UnsafeOrder::judge_until(uint64_t serial) {
    for (size_t index = 0; index < ranks_.size(); ++index) {
        auto& lane = run_.lanes[static_cast<WorldRank>(index)];
        lane.passed = 0;
        if (std::exchange(ranks_[static_cast<WorldRank>(index)].is_sorted, true)) continue;
        std::stable_sort(lane.waits.begin(), lane.waits.end(),
                         [](const Wait& a, const Wait& b) { return a.position < b.position; });
    }
    for (auto& [number, meeting] : meetings_) meeting.arrived = 0;
    run_.run([&](std::span<const Link> links, const Link& culprit) {
        uint64_t newest = 0;
        for (const Link& link : links) newest = std::max(newest, link.wait->note.serial);
        if (newest >= judged_ && newest < serial && culprit.wait->suspect != Suspect::none && is_inevitable(links))
            report(links, culprit);
    });
    judged_ = serial;
}

/// Whether the ranks would have come to these waits, and stayed in them, had MPI not let one of them go.
bool UnsafeOrder::is_inevitable(std::span<const Link> links) const {
    const auto has_mark = [](const std::vector<Mark>& marks, Ticks from, Ticks to) {
        const auto next =
            std::partition_point(marks.begin(), marks.end(), [&](const Mark& mark) { return mark.until < from; });
        return next != marks.end() && next->time <= to;
    };
    Ticks first_wait{UINT64_MAX};
    for (const Link& link : links) first_wait = std::min(first_wait, Ticks{link.wait->position});
    return !has_partitions_ && std::none_of(links.begin(), links.end(), [&](const Link& link) {
        const RankState& state = ranks_[link.rank];
        const WaitNote& note = link.wait->note;
        const Ticks from = std::min(first_wait, note.started);
        const Ticks end{link.wait->position};
        return note.is_choice || state.forgotten_until > from || has_mark(state.hidden_choices, from, end) ||
               has_mark(state.open_wildcards, end, end) ||
               (link.wait->suspect == Suspect::buffered_send && note.started < end &&
                has_mark(state.unsure_completions, end, end));
    });
}

void UnsafeOrder::report(std::span<const Link> links, const Link& culprit) const {
    const auto first = std::min_element(links.begin(), links.end(), [](const Link& a, const Link& b) {
        return std::pair(b.wait->suspect, a.rank) < std::pair(a.wait->suspect, b.rank);
    });
    UnsafeCycle cycle{culprit.wait->note.kind == Kind::collective, {}, first->wait->note.comm};
    cycle.sides.reserve(links.size());
    for (const Link& link : links) {
        const WaitNote& note = link.wait->note;
        cycle.sides.push_back({link.rank, note.call, Ticks{link.wait->position}, note.kind,
                               link.wait->suspect != Suspect::none, note.partner, note.comm, note.tag, note.bytes});
    }
    std::rotate(cycle.sides.begin(), cycle.sides.begin() + (first - links.begin()), cycle.sides.end());
    report_(cycle);
}

}  // namespace commtrail::checking
