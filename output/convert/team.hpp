// The ranks of a job as a binomial tree, so that none of them talks to more than a few others.
#pragma once

#include <string>
#include <vector>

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

    /// Calls `absorb(message)` for each child, and then sends `offer()` to the parent.
    template <typename Absorb, typename Offer>
    void gather(Absorb&& absorb, Offer&& offer) {
        for (const int child : children()) absorb(receive(child));
        if (!is_root()) send(parent(), offer());
    }

    /// The root returns once all ranks have called it.
    void check_in() {
        gather([](const std::string&) {}, [] { return std::string(); });
    }
};

}  // namespace commtrail
