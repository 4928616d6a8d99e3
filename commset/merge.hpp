// Merges the communicator sets of processes into one with global ids, in time linear in what is added.
#pragma once

#include <tsl/robin_map.h>
#include <tsl/robin_set.h>

#include "commset/commset.hpp"
#include "commset/id_map.hpp"

namespace commtrail {

/// Finds rows by their UUID. It stores only ids, since a job may make millions of communicators.
template <typename Id, typename Row>
class UuidIndex {
public:
    explicit UuidIndex(Table<Id, Row>& table) : table_(table), ids_(0, Hash{{&table}}, Equal{{&table}}) {}

    /// The id of the row that has this row's UUID. If there is no such row, it is added. Rows of the
    /// `first_set` are all new, and are added without a search.
    Id intern(const Row& row, bool first_set) {
        if (row.uuid.is_nil()) return Id::none;
        if (first_set) return table_.add(row);
        // Ranks usually create these objects in the same order. Then the next row matches, and no index is built.
        last_ = static_cast<Id>(raw(last_) + 1);
        if (table_.contains(last_) && table_[last_].uuid == row.uuid) return last_;
        if (indexed_ == 0) ids_.reserve(table_.size());
        for (; indexed_ < table_.size(); ++indexed_) ids_.insert(static_cast<Id>(indexed_));
        const auto found = ids_.find(row.uuid);
        return last_ = found != ids_.end() ? *found : table_.add(row);
    }
    /// Call it before the rows of each set.
    void rewind() { last_ = Id::none; }

private:
    struct Keys {
        using is_transparent = void;
        const Table<Id, Row>* table;

        const Uuid& key(Id id) const { return (*table)[id].uuid; }
        const Uuid& key(const Uuid& uuid) const { return uuid; }
    };

    struct Hash : Keys {
        size_t operator()(const auto& a) const { return UuidHash()(this->key(a)); }
    };
    struct Equal : Keys {
        bool operator()(const auto& a, const auto& b) const { return this->key(a) == this->key(b); }
    };

    Table<Id, Row>& table_;
    tsl::robin_set<Id, Hash, Equal> ids_;
    size_t indexed_ = 0;
    Id last_ = Id::none;
};

class CommSetMerger {
public:
    /// `merged` starts empty.
    explicit CommSetMerger(CommSet& merged) : merged_(merged) {}

    /// `ids` must already map names, regions and sites. This adds groups, communicators, windows and files.
    /// Rank 0 of `local`'s job becomes the world rank `first`.
    void add(const CommSet& local, WorldRank first, IdMap& ids);
    /// Completes the communicators that span jobs: each job knows only its own members. Members that belong to no
    /// known job get new world ranks, from `next` on. Returns the first rank that is still unused.
    WorldRank join_jobs(WorldRank next);

private:
    using Members = std::vector<WorldRank>;

    GroupId intern(Group group);
    void add_comm(const CommSet& local, const Communicator& comm, WorldRank first, IdMap& ids);

    CommSet& merged_;
    bool is_first_set_ = true;
    tsl::robin_map<Group, GroupId, GroupHash> groups_;
    UuidIndex<CommId, Communicator> comms_{merged_.comms};
    UuidIndex<WindowId, Window> windows_{merged_.windows};
    UuidIndex<FileId, OpenFile> files_{merged_.files};
    std::map<CommId, std::pair<Members, Members>> across_jobs_;
};

/// Whether `group` has members that belong to another job.
bool has_strangers(const Group& group);

}  // namespace commtrail
