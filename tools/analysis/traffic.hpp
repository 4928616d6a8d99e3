// Who sends how much to whom, and what goes over each communicator, window and file.
#pragma once

#include <array>
#include <bit>
#include <deque>

#include "tools/analysis/matrix.hpp"
#include "tools/analysis/profile.hpp"

namespace commtrail::analysis {

class Traffic {
public:
    enum class Object : uint8_t { comm, window, file };
    struct ObjectUsage : Usage {
        Object object = Object::comm;
        uint32_t id = 0;
        LocationId location = LocationId::none;
    };

    explicit Traffic(const Definitions& definitions)
        : messages(definitions.processes.size()), one_sided(definitions.processes.size()) {}

    void add_message(WorldRank from, WorldRank to, Bytes bytes) {
        constexpr size_t batch = 256;
        unsorted_.push_back({from, to, bytes});
        if (unsorted_.size() == batch) sort_in();
        sizes[std::bit_width(bytes.value)] += {1, bytes};
    }
    /// Brings `messages` up to date. Adding a batch at once lets its cache misses overlap.
    void sort_in() {
        for (const Sent& sent : unsorted_) messages.add(sent.from, sent.to, sent.bytes);
        unsorted_.clear();
    }

    /// The reference stays valid.
    ObjectUsage& usage(LocationId location, Object object, uint32_t id) {
        ObjectUsage*& known = known_[{WordPair::word(object, id), raw(location)}];
        if (known == nullptr) known = &objects.emplace_back(ObjectUsage{{}, object, id, location});
        return *known;
    }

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

    std::vector<Sent> unsorted_;
    WordPairMap<ObjectUsage*> known_;
};

}  // namespace commtrail::analysis
