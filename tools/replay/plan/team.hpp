// The ranks of a replay, as its bookkeeping sees them. Every operation is collective, and no tracer sees it.
#pragma once

#include <cstring>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "commset/ids.hpp"

namespace commtrail::replay {

/// Thrown on all ranks at once, when rank 0 is to print `message` and all are to end.
struct Refusal {
    std::string message;
};

class Team {
public:
    enum class Combine : uint8_t { least, most, sum };

    virtual ~Team() = default;
    virtual WorldRank rank() const = 0;
    virtual size_t size() const = 0;
    virtual void combine(Combine how, std::span<int64_t> values) = 0;

    bool leads() const { return rank() == WorldRank{0}; }
    int64_t combined(Combine how, int64_t value) {
        combine(how, {&value, 1});
        return value;
    }
    void barrier() { combined(Combine::sum, 0); }
    bool any(bool mine) { return combined(Combine::most, mine ? 1 : 0) != 0; }

    /// Gives `parcels[r]` to rank r, and returns what all have given to this one, in the order of ranks.
    template <typename Item>
    std::vector<Item> exchange(const std::vector<std::vector<Item>>& parcels) {
        std::vector<Parcel> outgoing(size());
        for (size_t to = 0; to < parcels.size(); ++to) outgoing[to] = std::as_bytes(std::span(parcels[to]));
        return items<Item>(exchange_bytes(outgoing));
    }
    /// The items of all ranks on rank 0, and nothing elsewhere.
    template <typename Item>
    std::vector<Item> collect(std::vector<Item> mine) {
        return exchange(std::vector<std::vector<Item>>{std::move(mine)});
    }
    /// The items of all ranks, everywhere.
    template <typename Item>
    std::vector<Item> share(const std::vector<Item>& mine) {
        return items<Item>(share_bytes(std::as_bytes(std::span(mine))));
    }
    std::vector<std::string> share_texts(const std::vector<std::string>& mine);

    /// Runs `work`, which uses no collective. If it throws on any rank, throws a Refusal on all.
    void attempt(const std::function<void()>& work);

protected:
    using Parcel = std::span<const std::byte>;
    // Their results are valid until the next operation.
    virtual Parcel exchange_bytes(const std::vector<Parcel>& outgoing) = 0;
    virtual Parcel share_bytes(Parcel mine) = 0;

private:
    template <typename Item>
    static std::vector<Item> items(Parcel bytes) {
        static_assert(std::is_trivially_copyable_v<Item>);
        std::vector<Item> result(bytes.size() / sizeof(Item));
        if (!bytes.empty()) std::memcpy(result.data(), bytes.data(), bytes.size());
        return result;
    }
};

}  // namespace commtrail::replay
