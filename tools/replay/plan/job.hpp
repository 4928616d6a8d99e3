// The ranks of a replay, as its bookkeeping sees them. Every operation is collective, and no tracer sees it.
#pragma once

#include <cstring>
#include <span>
#include <utility>

#include "commset/ids.hpp"
#include "output/team/team.hpp"

namespace commtrail::replay {

/// Thrown on all ranks at once, when rank 0 is to print `message` and all are to end.
struct Refusal {
    std::string message;
};

/// Adds to a Team what would be slow through the root of its tree.
class Job {
public:
    enum class Combine : uint8_t { least, most, sum };

    virtual ~Job() = default;
    virtual Team& team() const = 0;
    virtual void combine(Combine how, std::span<int64_t> values) = 0;

    WorldRank rank() const { return WorldRank{team().rank()}; }
    size_t size() const { return static_cast<size_t>(team().size()); }
    bool leads() const { return team().is_root(); }
    int64_t combined(Combine how, int64_t value) {
        combine(how, {&value, 1});
        return value;
    }
    void barrier() { combined(Combine::sum, 0); }
    bool any(bool mine) { return combined(Combine::most, mine ? 1 : 0) != 0; }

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
        std::string all(bytes_in(mine));
        team().gather([&](const std::string& below) { all += below; }, [&] { return std::exchange(all, {}); });
        return items_in<Item>(all);
    }
    /// The items of all ranks, everywhere.
    template <typename Item>
    std::vector<Item> share(const std::vector<Item>& mine) {
        return items_in<Item>(share_bytes(bytes_in(mine)));
    }
    std::vector<std::string> share(const std::vector<std::string>& mine);

    /// Runs `work`, which uses no collective. If it throws on any rank, throws a Refusal on all.
    void attempt(const std::function<void()>& work);

protected:
    // Their results are valid until the next operation.
    virtual std::string_view exchange_bytes(const std::vector<std::string_view>& outgoing) = 0;
    virtual std::string_view share_bytes(std::string_view mine) = 0;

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
