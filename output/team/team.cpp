#include "output/team/team.hpp"

#include <utility>

#include "output/base/error.hpp"

namespace commtrail {

using Messages = std::vector<std::string>;

Messages Team::collect(std::string message) {
    Messages all{std::move(message)};
    gather(
        [&](const std::string& below) {
            for (std::string& each : journal::Cursor(below).take<Messages>()) all.push_back(std::move(each));
        },
        [&] { return journal::encoded(std::exchange(all, {})); });
    return all;
}

std::string Team::scatter(Messages messages) {
    if (!is_root()) messages = journal::Cursor(receive(parent())).take<Messages>();
    const std::vector<int> below = children();
    for (auto child = below.rbegin(); child != below.rend(); ++child) {
        const auto kept = static_cast<size_t>(*child - rank());
        send(*child, journal::encoded(std::span(messages).subspan(kept)));
        messages.resize(kept);
    }
    return messages.front();
}

void TeamError::attempt(const std::function<void()>& step) {
    if (!is_good()) return;
    try {
        step();
    } catch (const std::exception& error) {
        error_ = shown_rank_ == 0 ? error.what() : fmt::format("rank {}: {}", shown_rank_, error.what());
    }
}

void TeamError::require() {
    if (!agree()) throw Error("{}", error_);
}

bool TeamError::agree() {
    team_.gather([&](const std::string& below) { error_ = is_good() ? below : error_; }, [&] { return error_; });
    error_ = team_.broadcast(error_);
    return is_good();
}

}  // namespace commtrail
