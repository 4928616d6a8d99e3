#include "output/otf2/repair.hpp"

#include <fmt/format.h>

#include <array>

#include "output/base/labels.hpp"

namespace commtrail::otf2 {
namespace {

constexpr std::array<std::string_view, raw(Flaw::count)> flaw_texts{
    "regions do not nest; an inner one is taken to end with the outer one",
    "some regions are never left; they are taken to end with the last event",
    "time runs backwards; such events are given the time of the one before",
    "events refer to regions, communicators, ranks or windows that are not defined; they are left out",
    "the trace does not record the end of any nonblocking receive, so their messages are unmatched",
};

template <typename... Kinds>
bool is_one_of(const Event& event) {
    return (std::holds_alternative<Kinds>(event.body) || ...);
}

}  // namespace

void Flaws::add(Flaw flaw, WorldRank rank) {
    const std::lock_guard lock(mutex_);
    ranks_[flaw].insert(rank);
}

void Flaws::add_cut_file(std::string path) {
    const std::lock_guard lock(mutex_);
    cut_files_.insert(std::move(path));
}

std::vector<std::string> Flaws::sentences() const {
    const std::lock_guard lock(mutex_);
    std::vector<std::string> result;
    if (!cut_files_.empty()) {
        const size_t others = cut_files_.size() - 1;
        result.push_back(fmt::format("{} is cut short{}; it is read as far as it goes.", printable(*cut_files_.begin()),
                                     others == 0 ? "" : fmt::format(", like {} more", others)));
    }
    for (const auto& [flaw, ranks] : ranks_) {
        const std::vector sorted(ranks.begin(), ranks.end());
        result.push_back(fmt::format("On {}, {}.", ranks_label(sorted), flaw_texts[raw(flaw)]));
    }
    return result;
}

void RepairedEvents::note(Flaw flaw) {
    if (!noted_[raw(flaw)]) flaws_.add(flaw, rank_);
    noted_.set(raw(flaw));
}

void RepairedEvents::finish(bool is_cut_short) {
    if (!open_.empty() && !is_cut_short) note(Flaw::open_regions);
    for (; !open_.empty(); open_.pop_back()) add(event::Leave{open_.back(), true});
}

bool RepairedEvents::close_inside(RegionId region) {
    note(region == RegionId::none ? Flaw::undefined : Flaw::nesting);
    // The bound keeps a trace full of stray Leaves from taking quadratic time.
    constexpr ptrdiff_t deepest_search = 256;
    const auto end = open_.rbegin() + std::min(deepest_search, std::ssize(open_));
    if (std::find(open_.rbegin(), end, region) == end) return false;
    for (; open_.back() != region; open_.pop_back()) add(event::Leave{open_.back()});
    return true;
}

void RepairedEvents::align_call() {
    using namespace event;
    const auto boundary = std::find_if(batch_->rbegin(), batch_->rend(), is_one_of<Enter, Leave>);
    auto inside = boundary.base();
    if (boundary != batch_->rend()) {
        const auto starts = is_one_of<Send, ReceivePost, CollectiveBegin, RmaCollectiveBegin, RmaTransfer, IoBegin>;
        for (; inside != batch_->end() && starts(*inside); ++inside) inside->time = boundary->time;
    }
    for (; inside != batch_->end(); ++inside) inside->time = now_;
}

}  // namespace commtrail::otf2
