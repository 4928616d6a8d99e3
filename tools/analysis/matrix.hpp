// How much each rank sends to each other one. Where thousands all talk to each other, a pair takes 6 bytes.
#pragma once

#include <tsl/robin_map.h>

#include <vector>

#include "commset/ids.hpp"

namespace commtrail::analysis {

struct Flow {
    uint64_t messages = 0;
    Bytes bytes{};

    Flow& operator+=(const Flow& other) {
        messages += other.messages;
        bytes += other.bytes;
        return *this;
    }
};

class Matrix {
public:
    struct Pair : Flow {
        WorldRank from = WorldRank::none;
        WorldRank to = WorldRank::none;
    };

    explicit Matrix(size_t ranks) : senders_(ranks) {}

    /// Leaves out a rank that the trace does not have.
    void add(WorldRank from, WorldRank to, Bytes bytes, uint64_t messages = 1);

    /// Calls `visit(pair)` for each pair that has a message, in no particular order.
    template <typename Visit>
    void for_each(Visit&& visit) const {
        for (size_t index = 0; index < senders_.size(); ++index) {
            const Sender& sender = senders_[index];
            const auto from = static_cast<WorldRank>(index);
            for (const auto& [to, flow] : sender.flows) visit(Pair{flow, from, to});
            for (size_t to = 0; to < sender.small_flows.size(); ++to) {
                const SmallFlow small = sender.small_flows[to];
                if (small.messages == 0 || small.messages == SmallFlow::outgrown) continue;
                visit(Pair{{small.messages, {small.bytes}}, from, static_cast<WorldRank>(to)});
            }
        }
    }
    size_t pairs() const { return pairs_; }

private:
    struct [[gnu::packed]] SmallFlow {
        static constexpr uint16_t outgrown = UINT16_MAX;  ///< As `messages`: the pair is in `flows`.
        uint32_t bytes = 0;
        uint16_t messages = 0;
    };
    struct Sender {
        tsl::robin_map<WorldRank, Flow> flows;
        std::vector<SmallFlow> small_flows;  ///< By receiver, once there are so many that this takes less room.
    };

    static bool add(Sender& sender, WorldRank to, Flow flow);

    std::vector<Sender> senders_;
    size_t pairs_ = 0;
};

/// The pairs of a matrix, the one with the most bytes first. Only a part of them is sorted and held at a time.
class RankedPairs {
public:
    explicit RankedPairs(const Matrix& matrix) : matrix_(matrix) {}

    /// Valid until the next call. Quick if the positions come in order.
    const Matrix::Pair& operator[](size_t position);

private:
    void sort_next_part();

    const Matrix& matrix_;
    size_t first_ = 0;
    std::vector<Matrix::Pair> part_;
};

}  // namespace commtrail::analysis
