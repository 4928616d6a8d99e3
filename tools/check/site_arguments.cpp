#include "tools/check/site_arguments.hpp"

#include <algorithm>
#include <optional>

namespace commtrail::checking {

void CallArguments::intersect(const CallArguments& other) {
    if (send_type != other.send_type) send_type = NameId::none;
    if (receive_type != other.receive_type) receive_type = NameId::none;
    if (reduction != other.reduction) reduction = NameId::none;
    if (flags != other.flags) flags = unknown_flags;
}

void SiteArguments::add(CallAtSite call, const event::Argument& argument) {
    constexpr size_t most_variants = 64;
    Site& site = sites_[key(call)];
    if (site.variants.size() > most_variants) return;
    auto variant = std::find_if(site.variants.begin(), site.variants.end(),
                                [&](const auto& each) { return each.first == argument.detail; });
    if (variant == site.variants.end()) variant = site.variants.emplace(variant, argument.detail, CallArguments{});
    CallArguments& changed = variant->second;
    switch (argument.kind) {
        case ArgumentKind::send_type: changed.send_type = argument.text; break;
        case ArgumentKind::receive_type: changed.receive_type = argument.text; break;
        case ArgumentKind::reduction: changed.reduction = argument.text; break;
        case ArgumentKind::wildcards:
        case ArgumentKind::assertion: changed.flags = static_cast<int8_t>(argument.value); break;
        default: break;
    }
    site.common = site.variants.size() > most_variants ? CallArguments{} : changed;
    for (const auto& [id, each] : site.variants) site.common.intersect(each);
}

void PersistentArguments::add(const event::Argument& argument) {
    // A program may make requests with new tags without end.
    constexpr size_t most_envelopes = 1 << 14;
    if (has_given_up_ || types_.size() == most_envelopes) return give_up();
    const Direction direction =
        argument.kind == ArgumentKind::persistent_send_type ? Direction::send : Direction::receive;
    const WordPair envelope = key(direction, static_cast<Rank>(argument.value), static_cast<Tag>(argument.detail));
    NameId& type = types_.try_emplace(envelope, argument.text).first.value();
    if (type != argument.text) type = NameId::none;
}

void PersistentArguments::give_up() {
    has_given_up_ = true;
    types_ = {};
}

NameId PersistentArguments::send_type(Rank to, Tag tag) const {
    const auto found = types_.find(key(Direction::send, to, tag));
    return found != types_.end() ? found->second : NameId::none;
}

CallArguments PersistentArguments::of_receive(Rank from, Tag tag) const {
    if (types_.empty()) return {};
    std::optional<CallArguments> common;
    for (int8_t wildcards = 0; wildcards <= (any_source_bit | any_tag_bit); ++wildcards) {
        const auto found = types_.find(key(Direction::receive, (wildcards & any_source_bit) != 0 ? Rank::any : from,
                                           (wildcards & any_tag_bit) != 0 ? Tag::any : tag));
        if (found == types_.end()) continue;
        const CallArguments candidate{.receive_type = found->second, .flags = wildcards};
        if (!common) common = candidate;
        common->intersect(candidate);
    }
    return common.value_or(CallArguments{});
}

}  // namespace commtrail::checking
