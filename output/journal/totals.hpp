// Sums up blocks of records, so that the blocks can be dropped.
//
// The totals of a stream are again a block of records. It takes the place of the blocks that it sums up, and can be
// summed up with later ones.
#pragma once

#include <tsl/robin_set.h>

#include <memory>

#include "output/journal/local_definitions.hpp"

namespace commtrail::journal {

/// Communicators, windows and files.
class HandleSet {
public:
    template <typename Id>
    static constexpr bool holds =
        std::is_same_v<Id, CommId> || std::is_same_v<Id, WindowId> || std::is_same_v<Id, FileId>;

    template <typename Id>
    void insert(Id id) {
        keys_.insert(key(id));
    }
    template <typename Id>
    void erase(Id id) {
        keys_.erase(key(id));
    }
    template <typename Id>
    bool contains(Id id) const {
        return keys_.contains(key(id));
    }
    size_t size() const { return keys_.size(); }
    /// Adds those that the records of a block name.
    void insert_named_in(std::string_view records);

private:
    static uint64_t key(CommId id) { return uint64_t{raw(id)} * 3; }
    static uint64_t key(WindowId id) { return uint64_t{raw(id)} * 3 + 1; }
    static uint64_t key(FileId id) { return uint64_t{raw(id)} * 3 + 2; }

    tsl::robin_set<uint64_t> keys_;
};

/// The totals of all streams of one process.
class Totals {
public:
    enum class Peers : bool { left_out, counted };

    explicit Totals(Peers peers);
    ~Totals();

    /// Takes the records of a block of definitions. Call it before `add` gets blocks that use them.
    void learn(std::string_view definitions);
    void learn(const LocalDefinitions& definitions);
    /// The blocks of a stream come in their order. One that has been added before is ignored.
    void add(const BlockHeader& header, std::string_view records);
    /// One for each stream.
    std::vector<BlockOfTotals> blocks();

    /// Those that the added blocks have freed, and that are not forgotten yet.
    HandleSet& freed();
    /// Forgets the freed handles that neither the totals nor `named` need, and returns them.
    HandleSet forget_freed(HandleSet named);

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace commtrail::journal
