// Follows the epochs of one rank's windows, to leave out what MPI would refuse once a trace has lost calls.
#pragma once

#include "tools/replay/plan/script.hpp"

namespace commtrail::replay {

class Epochs {
public:
    Epochs(const Definitions& definitions, Script& script) : definitions_(definitions), script_(script) {}

    /// Takes the steps on windows in order, and tells whether each can be replayed.
    bool admit(const Step& step);
    /// The steps that end the epochs which are still open. Other ranks may be waiting for them.
    std::vector<Step> closing_steps() const;

private:
    struct State {
        bool exists = false;
        bool fenced = false;  ///< A fence has been, and another will come.
        bool accessing = false;
        bool exposed = false;
        std::set<Rank> group;
        std::set<Rank> locked;  ///< `Rank::any` for all.
        Step latest{};
    };

    const Definitions& definitions_;
    Script& script_;
    std::map<WindowId, State> windows_;
};

}  // namespace commtrail::replay
