// Who can still proceed, among parties that each wait for all, or for any, of some others.
#pragma once

#include <cstdint>
#include <vector>

namespace commtrail {

class WaitGraph {
public:
    using Node = uint32_t;
    enum class Needs : uint8_t { all, any };

    /// A node that needs all of nothing can proceed, and one that needs any of nothing never will.
    Node add(Needs needs);
    void wait(Node waiter, Node awaited) { nodes_[waiter].awaited.push_back(awaited); }

    struct Solution {
        std::vector<bool> stuck;
        /// The stuck nodes that others of them wait for in turn: those on a cycle, or between two.
        std::vector<bool> core;
        std::vector<Node> cycle;  ///< One cycle, or empty.
    };
    /// In time linear in the graph.
    Solution solve() const;

private:
    struct Party {
        Needs needs;
        std::vector<Node> awaited;
    };

    std::vector<Party> nodes_;
};

}  // namespace commtrail
