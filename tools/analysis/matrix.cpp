#include "tools/analysis/matrix.hpp"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

namespace commtrail::analysis {

void Matrix::add(WorldRank from, WorldRank to, Bytes bytes, uint64_t messages) {
    const size_t ranks = senders_.size();
    if (static_cast<size_t>(raw(from)) >= ranks || static_cast<size_t>(raw(to)) >= ranks) return;
    Sender& sender = senders_[static_cast<size_t>(raw(from))];
    if (!add(sender, to, {messages, bytes})) return;
    ++pairs_;
    constexpr size_t bytes_in_a_map = 128;
    if (!sender.small_flows.empty() || sender.flows.size() * bytes_in_a_map < ranks * sizeof(SmallFlow)) return;
    sender.small_flows.resize(ranks);
    for (const auto& [receiver, flow] : std::exchange(sender.flows, {})) add(sender, receiver, flow);
}

/// True if the pair is new.
bool Matrix::add(Sender& sender, WorldRank to, Flow flow) {
    if (sender.small_flows.empty()) return (sender.flows[to] += flow).messages == flow.messages;
    SmallFlow& small = sender.small_flows[static_cast<size_t>(raw(to))];
    const bool is_new = small.messages == 0;
    if (small.messages != SmallFlow::outgrown) {
        flow += {small.messages, {small.bytes}};
        if (flow.messages < SmallFlow::outgrown && flow.bytes.value <= UINT32_MAX) {
            small = {static_cast<uint32_t>(flow.bytes.value), static_cast<uint16_t>(flow.messages)};
            return is_new;
        }
        small.messages = SmallFlow::outgrown;
    }
    sender.flows[to] += flow;
    return is_new;
}

const Matrix::Pair& RankedPairs::operator[](size_t position) {
    if (position < first_) {
        first_ = 0;
        part_.clear();
    }
    while (position >= first_ + part_.size()) sort_next_part();
    return part_[position - first_];
}

/// The first part serves the text and the page. All the rest takes 16 passes, whatever the size.
void RankedPairs::sort_next_part() {
    using Pair = Matrix::Pair;
    const auto precedes = [](const Pair& a, const Pair& b) {
        return std::tie(b.bytes, b.messages, a.from, a.to) < std::tie(a.bytes, a.messages, b.from, b.to);
    };
    constexpr size_t least = 1 << 16;
    const size_t size = part_.empty() ? least : std::max(least, matrix_.pairs() / 16);
    const std::optional<Pair> after = part_.empty() ? std::nullopt : std::optional(part_.back());
    std::optional<Pair> before;
    first_ += part_.size();
    part_.clear();
    part_.reserve(std::min(2 * size, matrix_.pairs()));
    const auto trim = [&] {
        std::nth_element(part_.begin(), part_.begin() + static_cast<ptrdiff_t>(size), part_.end(), precedes);
        before = part_[size];
        part_.resize(size);
    };
    matrix_.for_each([&](const Pair& pair) {
        if ((after && !precedes(*after, pair)) || (before && !precedes(pair, *before))) return;
        part_.push_back(pair);
        if (part_.size() == 2 * size) trim();
    });
    if (part_.size() > size) trim();
    std::sort(part_.begin(), part_.end(), precedes);
}

}  // namespace commtrail::analysis
