// The ranks of a job as a binomial tree, so that none of them talks to more than a few others.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "output/base/codec.hpp"

namespace commtrail {

/// A rank's children, in rising order. The ranks below each child follow it without a gap.
inline std::vector<int> children_in_tree(int rank, int size) {
    std::vector<int> children;
    for (int step = 1; (rank & step) == 0 && step < size - rank; step *= 2) children.push_back(rank + step);
    return children;
}

class Team {
public:
    virtual ~Team() = default;
    virtual int rank() const = 0;
    virtual int size() const = 0;
    /// May block until `to` receives. Messages between two ranks keep their order.
    virtual void send(int to, std::string_view message) = 0;
    virtual std::string receive(int from) = 0;

    bool is_root() const { return rank() == 0; }
    int parent() const { return rank() & (rank() - 1); }
    std::vector<int> children() const { return children_in_tree(rank(), size()); }

    /// Returns the root's message on every rank.
    std::string broadcast(std::string message) {
        if (!is_root()) message = receive(parent());
        const std::vector<int> below = children();
        for (auto child = below.rbegin(); child != below.rend(); ++child) send(*child, message);
        return message;
    }

    /// The same for a value that the journal's codec knows.
    template <typename Value>
    Value share(const Value& value) {
        return journal::Cursor(broadcast(journal::encoded(value))).take<Value>();
    }

    /// Calls `absorb(message)` for each child, and then sends `offer()` to the parent.
    template <typename Absorb, typename Offer>
    void gather(Absorb&& absorb, Offer&& offer) {
        for (const int child : children()) absorb(receive(child));
        if (!is_root()) send(parent(), offer());
    }

    /// Folds the values of all ranks in the order of the ranks, with `combine(Value, Value)`. Only the root gets all.
    template <typename Value, typename Combine>
    Value reduce(Value value, Combine&& combine) {
        gather(
            [&](const std::string& below) { value = combine(std::move(value), journal::Cursor(below).take<Value>()); },
            [&] { return journal::encoded(value); });
        return value;
    }
    /// The same, with the result on every rank.
    template <typename Value, typename Combine>
    Value all_reduce(Value value, Combine&& combine) {
        return share(reduce(std::move(value), combine));
    }
    bool any(bool flag) { return all_reduce(flag, std::logical_or()); }
    /// The root returns once all ranks have called it.
    void check_in() { reduce(false, std::logical_or()); }

    /// The messages of all ranks, in order, on the root. Nothing elsewhere.
    std::vector<std::string> collect(std::string message);
    /// Returns this rank's own of the root's messages.
    std::string scatter(std::vector<std::string> messages);
};

/// One process, which needs no MPI. It has nobody to talk to, so the collective steps send nothing.
class LoneTeam : public Team {
public:
    int rank() const override { return 0; }
    int size() const override { return 1; }
    void send(int /*to*/, std::string_view /*message*/) override { throw std::logic_error("a lone process sends"); }
    std::string receive(int /*from*/) override { throw std::logic_error("a lone process receives"); }
};

/// The same ranks, counted from another root.
class RootedTeam : public Team {
public:
    RootedTeam(Team& team, int root) : team_(team), root_(root) {}

    int rank() const override { return (team_.rank() - root_ + size()) % size(); }
    int size() const override { return team_.size(); }
    void send(int to, std::string_view message) override { team_.send((to + root_) % size(), message); }
    std::string receive(int from) override { return team_.receive((from + root_) % size()); }

private:
    Team& team_;
    int root_;
};

/// A rank that has failed skips its own work but still takes part in every exchange, so that nobody hangs.
class TeamError {
public:
    explicit TeamError(Team& team) : TeamError(team, team.rank()) {}
    TeamError(Team& team, int shown_rank) : team_(team), shown_rank_(shown_rank) {}

    /// Runs `step` unless something has failed, and keeps what it throws.
    void attempt(const std::function<void()>& step);
    /// Collective. Tells all ranks the first failure, and returns whether there was none.
    bool agree();
    /// Collective. Throws that failure as an Error.
    void require();
    bool is_good() const { return error_.empty(); }
    const std::string& error() const { return error_; }

private:
    Team& team_;
    int shown_rank_;
    std::string error_;
};

}  // namespace commtrail
