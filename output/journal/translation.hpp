// Takes a record from the ids of its process to those of the trace, and checks what it refers to.
#pragma once

#include "output/journal/placed_journal.hpp"
#include "output/journal/records.hpp"
#include "output/model/arguments.hpp"
#include "output/model/unknown_size.hpp"

namespace commtrail::journal {

template <typename Type, typename... Types>
constexpr bool is_one_of = (std::is_same_v<Type, Types> || ...);

template <typename Field>
bool is_in_range(Field field) {
    if constexpr (std::is_same_v<Field, Operation>) return field <= Operation::destroy_handle;
    if constexpr (std::is_same_v<Field, SendMode>) return field <= SendMode::ready;
    if constexpr (std::is_same_v<Field, Direction>) return field <= Direction::receive;
    if constexpr (std::is_same_v<Field, RmaKind>) return field <= RmaKind::compare_and_swap;
    if constexpr (std::is_same_v<Field, RmaStage>) return field <= RmaStage::remote;
    if constexpr (std::is_same_v<Field, Access>) return field <= Access::read_write;
    if constexpr (std::is_same_v<Field, Whence>) return field <= Whence::end;
    if constexpr (std::is_same_v<Field, ArgumentKind>) return raw(field) < argument_names.size();
    return true;
}

template <typename Id>
bool is_below(Rank rank, const Table<Id, int32_t>& counts, Id id) {
    return counts.contains(id) && raw(rank) >= 0 && raw(rank) < counts[id];
}

/// A call announces its peer before MPI has checked it, and the job may die of that check.
template <typename Record>
[[gnu::always_inline]] inline bool names_a_real_peer(const Record& record, const PlacedJournal& process) {
    if constexpr (std::is_same_v<Record, event::Send>) {
        return is_below(record.to, process.peer_counts, record.comm) && raw(record.tag) >= 0;
    } else if constexpr (std::is_same_v<Record, event::PeerTotals>) {
        return is_below(record.to, process.peer_counts, record.comm);
    } else if constexpr (is_one_of<Record, event::Receive, event::Probe>) {
        if (is_unknown(record.bytes)) [[unlikely]] {
            return std::is_same_v<Record, event::Receive> && (record.tag == Tag::any || raw(record.tag) >= 0) &&
                   (record.from == Rank::any || is_below(record.from, process.peer_counts, record.comm));
        }
        return is_below(record.from, process.peer_counts, record.comm) && raw(record.tag) >= 0;
    } else if constexpr (std::is_base_of_v<event::CollectiveEnd, Record>) {
        return is_below(record.root, process.peer_counts, record.comm) || record.root == Rank::none ||
               record.root == Rank::root_self || record.root == Rank::root_this_group;
    } else if constexpr (requires { record.target; }) {
        return is_below(record.target, process.target_counts, record.window) ||
               (record.target == Rank::any && !std::is_same_v<Record, event::RmaTransfer>);
    } else if constexpr (std::is_same_v<Record, event::Counter>) {
        return process.journal.definitions.vocabulary.counters.contains(record.name);
    } else if constexpr (std::is_same_v<Record, event::Value>) {
        return process.journal.definitions.vocabulary.values.contains(record.name);
    } else {
        return true;
    }
}

/// False if the record is not to be believed.
template <typename Record>
[[gnu::always_inline]] inline bool translate(Record& record, const PlacedJournal& process) {
    bool is_sound = names_a_real_peer(record, process);
    const auto translate_field = [&]<typename Field>(Field & field) __attribute__((always_inline)) {
        if constexpr (is_one_of<Field, CommId, WindowId, FileId, GroupId, NameId>) {
            field = process.ids(field);
            is_sound &= field != Field::none || std::is_same_v<Record, event::Argument>;
        } else {
            is_sound &= is_in_range(field);
        }
    };
    for_each_field(record, translate_field);
    return is_sound;
}

}  // namespace commtrail::journal
