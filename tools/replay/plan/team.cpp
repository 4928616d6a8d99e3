#include "tools/replay/plan/team.hpp"

#include <algorithm>

namespace commtrail::replay {

std::vector<std::string> Team::share_texts(const std::vector<std::string>& mine) {
    std::vector<size_t> lengths;
    std::vector<char> joined;
    for (const std::string& text : mine) {
        lengths.push_back(text.size());
        joined.insert(joined.end(), text.begin(), text.end());
    }
    joined = share(joined);
    std::vector<std::string> texts;
    const char* next = joined.data();
    for (const size_t length : share(lengths)) {
        texts.emplace_back(next, length);
        next += length;
    }
    return texts;
}

void Team::attempt(const std::function<void()>& work) {
    std::vector<std::string> fault;
    try {
        work();
    } catch (const std::exception& error) {
        fault.emplace_back(error.what());
    }
    const int64_t first = combined(Combine::least, fault.empty() ? INT64_MAX : raw(rank()));
    if (first == INT64_MAX) return;
    if (first != raw(rank())) fault.clear();
    throw Refusal{share_texts(fault).front()};
}

}  // namespace commtrail::replay
