#include "tools/replay/plan/job.hpp"

#include "output/base/codec.hpp"

namespace commtrail::replay {

std::vector<std::string> Job::share(const std::vector<std::string>& mine) {
    std::string encoded;
    for (const std::string& text : mine) journal::encode(encoded, text);
    std::vector<std::string> all;
    for (journal::Cursor texts(share_bytes(encoded)); !texts.at_end();) all.push_back(texts.take<std::string>());
    return all;
}

void Job::attempt(const std::function<void()>& work) {
    // The messages name a rank where one matters, so none is put in front of them.
    TeamError team_error(team(), 0);
    team_error.attempt(work);
    if (!team_error.agree()) throw Refusal{team_error.error()};
}

}  // namespace commtrail::replay
