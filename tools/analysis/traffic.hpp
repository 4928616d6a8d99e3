// Who sends how much to whom, and what goes over each communicator, window and file.
#pragma once

#include <array>
#include <bit>
#include <deque>

#include "tools/analysis/profile.hpp"

namespace commtrail::analysis {

class Traffic {
public:
    struct Flow {
        uint64_t messages = 0;
        Bytes bytes{};
    };
    enum class Object : uint8_t { comm, window, file };
    struct ObjectUsage : Usage {
        Object object = Object::comm;
        uint32_t id = 0;
        LocationId location = LocationId::none;
    };

    explicit Traffic(const Definitions& definitions) : messages(definitions.processes.size()) {}

    void add_message(WorldRank from, WorldRank to, Bytes bytes) {
        constexpr size_t batch = 256;
        unsorted_.push_back({from, to, bytes});
        if (unsorted_.size() == batch) sort_in();
        Flow& size_class = sizes[std::bit_width(bytes.value)];
        ++size_class.messages;
        size_class.bytes += bytes;
    }
    /// Brings `messages` up to date. In a batch, the waits for memory overlap.
    void sort_in() {
        for (const Sent& sent : unsorted_) add(messages, sent.from, sent.to, sent.bytes);
        unsorted_.clear();
    }
    void add_one_sided(WorldRank origin, WorldRank target, Bytes bytes) { add(one_sided, origin, target, bytes); }

    /// Stays where it is.
    ObjectUsage& usage(LocationId location, Object object, uint32_t id) {
        ObjectUsage*& known = known_[{WordPair::word(object, id), raw(location)}];
        if (known == nullptr) known = &objects.emplace_back(ObjectUsage{{}, object, id, location});
        return *known;
    }

    using Matrix = std::vector<tsl::robin_map<WorldRank, Flow>>;  ///< By sender, then receiver.
    Matrix messages;
    Matrix one_sided;
    std::array<Flow, 65> sizes{};  ///< By the number of bits in the size.
    std::deque<ObjectUsage> objects;

private:
    struct Sent {
        WorldRank from;
        WorldRank to;
        Bytes bytes;
    };

    static void add(Matrix& matrix, WorldRank from, WorldRank to, Bytes bytes) {
        if (to == WorldRank::none) return;
        const auto sender = static_cast<size_t>(raw(from));
        if (sender >= matrix.size()) matrix.resize(sender + 1);
        Flow& flow = matrix[sender][to];
        ++flow.messages;
        flow.bytes += bytes;
    }

    std::vector<Sent> unsorted_;
    WordPairMap<ObjectUsage*> known_;
};

}  // namespace commtrail::analysis
