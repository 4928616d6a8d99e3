// The ranks of a replay, as its bookkeeping sees them. Every operation is collective, and no tracer sees it.
#pragma once

#include <cstring>
#include <span>

#include "commset/ids.hpp"
#include "output/team/team.hpp"

namespace commtrail::replay {

/// Thrown on all ranks at once, when rank 0 is to print `message` and all are to end.
struct Refusal {
    std::string message;
};

/// A Team with the replay's types, and with the two operations that its tree is too slow for.
class ReplayTeam {
public:
    enum class Combine : uint8_t { least, most, sum };

    virtual ~ReplayTeam() = default;
    virtual Team& tree() const = 0;
    /// The ranks leave it at nearly the same time.
    virtual void barrier() = 0;

    void combine(Combine how, std::span<int64_t> values);
    WorldRank rank() const { return WorldRank{tree().rank()}; }
    size_t size() const { return static_cast<size_t>(tree().size()); }
    bool leads() const { return tree().is_root(); }
    int64_t combined(Combine how, int64_t value) {
        combine(how, {&value, 1});
        return value;
    }
    bool any(bool mine) { return tree().any(mine); }

    /// Gives `blobs[r]` to rank r, and returns what all have given to this one, in the order of ranks.
    template <typename Item>
    std::vector<Item> exchange(const std::vector<std::vector<Item>>& blobs) {
        std::vector<std::string_view> outgoing(size());
        for (size_t to = 0; to < blobs.size(); ++to) outgoing[to] = bytes_in(blobs[to]);
        return items_in<Item>(exchange_bytes(outgoing));
    }
    /// The items of all ranks on rank 0, and nothing elsewhere.
    template <typename Item>
    std::vector<Item> collect(const std::vector<Item>& mine) {
        const std::string all = tree().reduce(std::string(bytes_in(mine)), std::plus());
        return items_in<Item>(leads() ? std::string_view(all) : std::string_view());
    }
    /// The items of all ranks, everywhere.
    template <typename Item>
    std::vector<Item> share(const std::vector<Item>& mine) {
        return items_in<Item>(tree().all_reduce(std::string(bytes_in(mine)), std::plus()));
    }
    std::vector<std::string> share(const std::vector<std::string>& mine);

    /// Runs `work`, which uses no collective. If it throws on any rank, throws a Refusal on all.
    void attempt(const std::function<void()>& work);

protected:
    virtual std::string exchange_bytes(const std::vector<std::string_view>& outgoing) = 0;

private:
    template <typename Item>
    static std::string_view bytes_in(const std::vector<Item>& items) {
        static_assert(std::is_trivially_copyable_v<Item>);
        return {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(Item)};
    }
    template <typename Item>
    static std::vector<Item> items_in(std::string_view bytes) {
        std::vector<Item> items(bytes.size() / sizeof(Item));
        if (!bytes.empty()) std::memcpy(items.data(), bytes.data(), bytes.size());
        return items;
    }
};

}  // namespace commtrail::replay
