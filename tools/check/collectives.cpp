#include "tools/check/collectives.hpp"

#include <fmt/format.h>

#include "output/model/definition_labels.hpp"
#include "tools/check/exchanges.hpp"

namespace commtrail::checking {
namespace {

using Member = Collective<CollectiveCall>::Member;

struct Dispute {
    const Member* usual = nullptr;  ///< The lowest rank that gives the commonest value.
    const Member* odd = nullptr;    ///< The lowest rank that gives the next commonest. Null if all agree.
};

/// Members for which `opinion_of` is empty take no side.
template <typename Opinion>
Dispute dispute(std::span<const Member> members, Opinion opinion_of) {
    using Value = std::invoke_result_t<Opinion, const Member&>;
    Value first;
    const auto differs = [&](const Member& member) {
        const Value opinion = opinion_of(member);
        if (!first) first = opinion;
        return opinion && opinion != first;
    };
    if (std::none_of(members.begin(), members.end(), differs)) return {};

    struct Party {
        size_t size = 0;
        const Member* speaker = nullptr;
    };
    std::map<Value, Party> parties;
    for (const Member& member : members) {
        const Value opinion = opinion_of(member);
        if (!opinion) continue;
        Party& party = parties[opinion];
        if (party.size++ == 0 || member.rank < party.speaker->rank) party.speaker = &member;
    }
    std::vector<Party> by_size;
    by_size.reserve(parties.size());
    for (const auto& [opinion, party] : parties) by_size.push_back(party);
    std::sort(by_size.begin(), by_size.end(), [](const Party& a, const Party& b) {
        return std::pair(b.size, a.speaker->rank) < std::pair(a.size, b.speaker->rank);
    });
    return {by_size[0].speaker, by_size[1].speaker};
}

}  // namespace

void CollectiveCheck::grouped(const Group& collective) {
    ++count_;
    if (collective.expected <= 1 || out_of_step_.contains({collective.comm, collective.window})) return;
    if (!signatures_agree(collective)) return;
    const bool is_whole = collective.members.size() == collective.expected;
    const auto is_blocked = [](const Member& member) { return member.ended.note.is_blocked; };
    if (!is_whole) find_absent(collective);
    if (is_whole && std::none_of(collective.members.begin(), collective.members.end(), is_blocked))
        unsafe_.grouped(collective);
    const auto is_wrong = [](const Member& member) { return member.began.note.has_invalid_argument; };
    if (std::any_of(collective.members.begin(), collective.members.end(), is_wrong)) return;
    compare_operators(collective);
    compare_types(collective);
    // MPI aborts at a block that is too long, maybe before all have come.
    if (is_whole || std::any_of(collective.members.begin(), collective.members.end(), is_blocked))
        compare_sizes(collective);
}

void CollectiveCheck::unfinished_collective(const Moment<CollectiveCall>& began) {
    const Occurrence occurrence = evidence_.occurrence(began);
    const Evidence::RankState state = evidence_.state(occurrence.rank);
    if (evidence_.is_live || evidence_.doubt(state.paused || state.hides_requests || state.end_is_hidden)) return;
    evidence_.ranks[occurrence.rank].hides_collectives = true;
    evidence_.findings.add(Fault::unfinished_request, occurrence, 0,
                           [] { return "starts a collective that is never completed"; });
}

bool CollectiveCheck::may_be_out_of_step(const Group& collective) {
    const auto is_unsure = [&](const Member& member) {
        const Evidence::RankState state = evidence_.state(member.rank);
        return state.paused || member.is_persistent ||
               (state.hides_collectives && member.what.request != RequestId::none);
    };
    return evidence_.doubt(std::any_of(collective.members.begin(), collective.members.end(), is_unsure));
}

std::string CollectiveCheck::on(const Group& collective) const {
    return collective.window == WindowId::none ? comm_label(evidence_.definitions, collective.comm)
                                               : window_label(evidence_.definitions, collective.window);
}

bool CollectiveCheck::signatures_agree(const Group& collective) {
    const Definitions& definitions = evidence_.definitions;
    const auto signature = [&](const Member& member) {
        return CollectiveSignature{member.what.operation,
                                   named_root(definitions, collective.comm, member.rank, member.what.root)};
    };
    CollectiveSignature common = signature(collective.members.front());
    const auto agrees = [&](const Member& member) {
        const CollectiveSignature own = signature(member);
        if (!common.root) common.root = own.root;
        return own.agrees_with(common);
    };
    if (std::all_of(collective.members.begin(), collective.members.end(), agrees)) return true;

    Dispute sides =
        dispute(collective.members, [](const Member& member) { return std::optional(member.what.operation); });
    const Fault fault = sides.odd != nullptr ? Fault::collective_operation : Fault::collective_root;
    if (fault == Fault::collective_operation) {
        out_of_step_.emplace(collective.comm, collective.window);
    } else {
        sides = dispute(collective.members, [&](const Member& member) { return signature(member).root; });
    }
    if (may_be_out_of_step(collective)) return false;
    evidence_.findings.add(
        fault, evidence_.occurrence(sides.odd->began), raw(collective.comm),
        [&] {
            const std::string usual = occurrence_label(definitions, evidence_.occurrence(sides.usual->began));
            if (fault == Fault::collective_operation)
                return fmt::format("meets another operation on {}: {}", on(collective), usual);
            const auto root = [&](const Member* member) {
                return raw(signature(*member).root.value_or(WorldRank::none));
            };
            return fmt::format("names rank {} as the root on {}, but {} names rank {}", root(sides.odd), on(collective),
                               usual, root(sides.usual));
        },
        evidence_.occurrence(sides.usual->began));
    return false;
}

void CollectiveCheck::compare_sizes(const Group& collective) {
    if (collective.window != WindowId::none) return;
    if (evidence_.tool != RecordingTool::commtrail && evidence_.tool != RecordingTool::score_p)
        return compare_totals(collective);
    contributions_.clear();
    for (const Member& member : collective.members) {
        const auto& block_sizes = member.began.note.block_sizes;
        contributions_.push_back({member.rank, &member.what});
        if (block_sizes) contributions_.back().block_sizes = *block_sizes;
    }
    const Definitions& definitions = evidence_.definitions;
    const std::optional<SizeConflict> conflict = sizes_.find_conflict(contributions_);
    if (!conflict || may_be_out_of_step(collective)) return;
    const Occurrence sender = evidence_.occurrence(collective.members[conflict->sender].began);
    evidence_.findings.add(
        Fault::collective_size, sender, raw(collective.comm),
        [&] {
            return fmt::format(
                "sends {} bytes on {} to {}, which expects {}", conflict->sent.value, on(collective),
                occurrence_label(definitions, evidence_.occurrence(collective.members[conflict->receiver].began)),
                conflict->expected.value);
        },
        evidence_.occurrence(collective.members[conflict->receiver].began));
}

void CollectiveCheck::compare_operators(const Group& collective) {
    const auto operator_of = [](const Member& member) {
        const NameId name = member.began.note.arguments.reduction;
        return name != NameId::none && member.what.root != Rank::root_this_group ? std::optional(name) : std::nullopt;
    };
    const Dispute sides = dispute(collective.members, operator_of);
    if (sides.odd == nullptr || may_be_out_of_step(collective)) return;
    const Definitions& definitions = evidence_.definitions;
    const Occurrence usual = evidence_.occurrence(sides.usual->began);
    const auto name = [&](const Member* member) {
        return printable(definitions.name(member->began.note.arguments.reduction));
    };
    evidence_.findings.add(
        Fault::collective_operator, evidence_.occurrence(sides.odd->began), raw(collective.comm),
        [&] {
            return fmt::format("reduces with {} on {}, but {} uses {}", name(sides.odd), on(collective),
                               occurrence_label(definitions, usual), name(sides.usual));
        },
        usual);
}

void CollectiveCheck::compare_types(const Group& collective) {
    if (have_one_type(collective.members)) return;
    bool is_certain = false;
    for_each_exchange(evidence_.definitions, collective, [&](const Member& from, const Member& to) {
        const TypeCheck::Side sender{evidence_.occurrence(from.began), type_of(from, Direction::send)};
        const TypeCheck::Side receiver{evidence_.occurrence(to.began), type_of(to, Direction::receive)};
        if (!types_.differ(sender.type, receiver.type)) return true;
        is_certain = is_certain || !may_be_out_of_step(collective);
        // A warning must not hide an error.
        return is_certain && types_.compare(sender, receiver) != Fault::type_mismatch;
    });
}

/// However a tool counts bytes, all members of an Allreduce have the same count.
void CollectiveCheck::compare_totals(const Group& collective) {
    const Operation operation = collective.members.front().what.operation;
    const Definitions& definitions = evidence_.definitions;
    if (operation != Operation::allreduce || definitions.comms[collective.comm].is_inter()) return;
    const auto [usual, odd] =
        dispute(collective.members, [](const Member& member) { return std::optional(member.what.sent); });
    if (odd == nullptr || may_be_out_of_step(collective)) return;
    evidence_.findings.add(
        Fault::collective_size, evidence_.occurrence(odd->began), raw(collective.comm),
        [&, usual = usual, odd = odd] {
            return fmt::format("sends {} bytes on {}, but {} sends {}", odd->what.sent.value, on(collective),
                               occurrence_label(definitions, evidence_.occurrence(usual->began)),
                               usual->what.sent.value);
        },
        evidence_.occurrence(usual->began));
}

void CollectiveCheck::find_absent(const Group& collective) {
    const Member& first = collective.members.front();
    // A rank that does not free a handle has a leak or a gap, and is reported for that.
    if (evidence_.is_live || first.what.operation == Operation::destroy_handle) return;
    if (evidence_.doubt(first.ended.time < evidence_.start)) return;
    const std::vector<WorldRank> all = evidence_.definitions.members(collective.comm, first.rank);
    std::set<WorldRank> absent(all.begin(), all.end());
    for (const Member& member : collective.members) absent.erase(member.rank);
    const auto is_unsure = [&](WorldRank rank) {
        const Evidence::RankState state = evidence_.state(rank);
        return state.paused || state.hides_collectives || state.end_is_hidden ||
               (state.cut_short && !first.ended.note.is_blocked);
    };
    if (evidence_.doubt(std::all_of(absent.begin(), absent.end(), is_unsure))) return;
    evidence_.findings.add(Fault::collective_missing, evidence_.occurrence(first.began), raw(collective.comm), [&] {
        return fmt::format("is never joined on {} by {}", on(collective),
                           ranks_label(std::vector(absent.begin(), absent.end())));
    });
}

}  // namespace commtrail::checking
