#include "tools/replay/plan/sizes.hpp"

#include "output/base/error.hpp"
#include "output/model/definition_labels.hpp"

namespace commtrail::replay {

void SizeBalance::add(const Envelope& envelope, Direction direction, Bytes bytes, const Origin& origin) {
    std::map<Bytes, Surplus>& sizes = surpluses_[envelope];
    Surplus& surplus = sizes[bytes];
    if (surplus.sends == 0) surplus.example = origin;
    if ((surplus.sends += direction == Direction::send ? 1 : -1) == 0) sizes.erase(bytes);
    if (sizes.empty()) surpluses_.erase(envelope);
}

void SizeBalance::check(const Input& input, WorldRank receiver) const {
    const auto place = [&](const Origin& origin) {
        return input.log != nullptr ? input.log->place(origin.request) : call_label(input.definitions(), origin.call);
    };
    for (const auto& [envelope, sizes] : surpluses_) {
        const auto sent = std::find_if(sizes.begin(), sizes.end(), [](auto& each) { return each.second.sends > 0; });
        const auto got = std::find_if(sizes.begin(), sizes.end(), [](auto& each) { return each.second.sends < 0; });
        if (sent == sizes.end() || got == sizes.end()) continue;
        const auto [comm, from, tag] = envelope;
        throw Error("sizes disagree: rank {} sends {} bytes with tag {} on {} ({}), but rank {} receives {} ({})",
                    raw(from), sent->first.value, raw(tag), comm_label(input.definitions(), comm),
                    place(sent->second.example), raw(receiver), got->first.value, place(got->second.example));
    }
}

}  // namespace commtrail::replay
