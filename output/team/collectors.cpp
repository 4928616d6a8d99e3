#include "output/team/collectors.hpp"

#include <map>
#include <set>

#include "output/base/host.hpp"

namespace commtrail {
namespace journal {
COMMTRAIL_FIELDS(CollectorAssignment, r.collector, r.senders)
}

namespace {

using Ranks = std::vector<int>;

/// The ranks of each node for which `may_collect` is `wanted`, in the order of the nodes' first ranks.
std::vector<Ranks> by_node(std::span<const Uuid> nodes, const std::vector<bool>& may_collect, bool wanted) {
    std::vector<Ranks> groups;
    std::map<Uuid, size_t> places;
    for (size_t rank = 0; rank < nodes.size(); ++rank) {
        if (may_collect[rank] != wanted) continue;
        const auto [place, is_new] = places.try_emplace(nodes[rank], groups.size());
        if (is_new) groups.emplace_back();
        groups[place->second].push_back(static_cast<int>(rank));
    }
    return groups;
}

/// The root's side of the choice.
class Election {
public:
    Election(const std::vector<std::string>& nodes, size_t wanted) : wanted_(wanted), may_collect_(nodes.size(), true) {
        for (const std::string& node : nodes) nodes_.push_back(journal::Cursor(node).take<Uuid>());
    }

    std::vector<std::string> propose() const {
        std::vector<std::string> messages;
        for (const CollectorAssignment& assignment : assign_collectors(nodes_, may_collect_, wanted_))
            messages.push_back(journal::encoded(assignment));
        return messages;
    }

    /// False if a collector cannot reach the folder. After a few such rounds, no more ranks are tried.
    bool accept(const std::vector<std::string>& answers) {
        constexpr int most_rounds = 4;
        std::set<Uuid> cut_off;
        for (size_t rank = 0; rank < answers.size(); ++rank) {
            if (answers[rank] == "no") cut_off.insert(nodes_[rank]);
        }
        ++rounds_;
        for (size_t rank = 0; rank < answers.size(); ++rank) {
            if (answers[rank] != "yes" && (rounds_ >= most_rounds || cut_off.contains(nodes_[rank])))
                may_collect_[rank] = false;
        }
        return cut_off.empty();
    }

private:
    size_t wanted_;
    std::vector<Uuid> nodes_;
    std::vector<bool> may_collect_;
    int rounds_ = 0;
};

}  // namespace

Uuid node_of(const std::filesystem::path& journals) { return Uuid::of_text(host_name() + ":" + journals.string()); }

std::vector<CollectorAssignment> assign_collectors(std::span<const Uuid> nodes, const std::vector<bool>& may_collect,
                                                   size_t wanted) {
    const std::vector<Ranks> able = by_node(nodes, may_collect, true);
    // Collectors are given to the nodes in turn. The ranks of a node are split into one group for each collector.
    std::vector<size_t> shares(able.size(), 1);
    for (size_t dealt = able.size(), before = 0; dealt < wanted && dealt != before;) {
        before = dealt;
        for (size_t node = 0; node < able.size() && dealt < wanted; ++node) {
            if (shares[node] == able[node].size()) continue;
            ++shares[node];
            ++dealt;
        }
    }
    std::vector<Ranks> groups;
    for (size_t node = 0; node < able.size(); ++node) {
        const bool has_own = wanted == 0 || wanted >= able.size();
        const size_t first = has_own ? groups.size() : node * wanted / able.size();
        groups.resize(first + shares[node]);
        for (size_t i = 0; i < able[node].size(); ++i)
            groups[first + i * shares[node] / able[node].size()].push_back(able[node][i]);
    }
    size_t turn = 0;
    for (const Ranks& node : by_node(nodes, may_collect, false)) {
        for (const int rank : node) groups[turn++ % groups.size()].push_back(rank);
    }
    std::vector<CollectorAssignment> assignments(nodes.size());
    for (const Ranks& group : groups) {
        for (const int rank : group) assignments[static_cast<size_t>(rank)].collector = group.front();
        assignments[static_cast<size_t>(group.front())].senders.assign(group.begin() + 1, group.end());
    }
    return assignments;
}

CollectorAssignment choose_collectors(Team& team, const Uuid& node, size_t wanted,
                                      const std::function<bool()>& reaches_folder) {
    Election election(team.collect(journal::encoded(node)), wanted);
    for (std::string answer = team.is_root() ? "yes" : "";;) {
        const std::string message = team.scatter(team.is_root() ? election.propose() : std::vector<std::string>());
        auto assignment = journal::Cursor(message).take<CollectorAssignment>();
        if (assignment.collector == team.rank() && answer.empty()) answer = reaches_folder() ? "yes" : "no";
        const bool is_settled = election.accept(team.collect(answer));
        if (team.share(is_settled)) return assignment;
        if (answer == "no") answer.clear();
    }
}

void deliver(Team& team, const CollectorAssignment& assignment, std::span<const Blob> blobs, BlobSink* sink,
             TeamError& team_error) {
    if (assignment.collector != team.rank()) return send_blobs(team, assignment.collector, blobs, team_error);
    for (const Blob& blob : blobs) team_error.attempt([&] { sink->take(blob); });
    for (const int sender : assignment.senders) receive_blobs(team, sender, sink, team_error);
}

}  // namespace commtrail
