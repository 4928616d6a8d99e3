#include "tools/replay/plan/replay_team.hpp"

#include <algorithm>

namespace commtrail::replay {

void ReplayTeam::combine(Combine how, std::span<int64_t> values) {
    using Values = std::vector<int64_t>;
    const auto one = [how](int64_t a, int64_t b) {
        return how == Combine::least ? std::min(a, b) : how == Combine::most ? std::max(a, b) : a + b;
    };
    const Values all = tree().all_reduce(Values(values.begin(), values.end()), [&](Values own, const Values& other) {
        std::ranges::transform(own, other, own.begin(), one);
        return own;
    });
    std::ranges::copy(all, values.begin());
}

std::vector<std::string> ReplayTeam::share(const std::vector<std::string>& mine) {
    return tree().all_reduce(mine, [](std::vector<std::string> own, const std::vector<std::string>& other) {
        own.insert(own.end(), other.begin(), other.end());
        return own;
    });
}

void ReplayTeam::attempt(const std::function<void()>& work) {
    // The messages name a rank where one matters, so none is put in front of them.
    TeamError team_error(tree(), 0);
    team_error.attempt(work);
    if (!team_error.agree()) throw Refusal{team_error.error()};
}

}  // namespace commtrail::replay
