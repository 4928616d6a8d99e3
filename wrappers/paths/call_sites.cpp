#include "wrappers/paths/call_sites.hpp"

#include <xxhash.h>

#include "wrappers/runtime/tracer.hpp"

namespace commtrail {
namespace {

using journal::CallSiteId;

/// Room for the tracer's own frames and for layers, beyond the depth that the user asked for.
constexpr size_t extra_frames = 10;

RegionId region_of(Callee callee) {
    struct Row {
        const char* name;
        Role role;
    };
#define COMMTRAIL_ROW(name, role, is_query) {#name, Role::role},
    static constexpr Row rows[] = {COMMTRAIL_FUNCTIONS(COMMTRAIL_ROW)};
    if (raw(callee) >= function_count) return static_cast<RegionId>(raw(callee) - function_count);
    return recorder().region(rows[raw(callee)].name, rows[raw(callee)].role);
}

/// `path` runs from the call outwards.
CallSiteId define_call_site(Callee callee, std::span<const uintptr_t> path) {
    SiteId site = SiteId::none;
    for (auto address = path.rbegin(); address != path.rend(); ++address) {
        const auto [module, offset] = locate(*address);
        site = recorder().site(recorder().module(module), offset, site);
    }
    return recorder().call_site(region_of(callee), site);
}

}  // namespace

journal::CallSite CallSites::call_site_at(CallSiteId id) {
    if (last_asked_.first != id) last_asked_ = {id, recorder().call_site_at(id)};
    return last_asked_.second;
}

void CallSites::forget() {
    recent_ = {};
    known_.clear();
    paths_.clear();
}

[[gnu::always_inline]] inline CallSites::Known CallSites::known(Callee callee, Frame frame) {
    const Key key{frame.return_address, callee};
    if (const auto found = known_.find(key); found != known_.end()) [[likely]]
        return found->second;
    const int earlier_errno = errno;
    Known learned{caller_at(key.address)};
    if (learned.caller == Caller::layer && frame.stack != 0) learned.frame_size = fixed_frame_size(frame);
    if (learned.caller == Caller::program && depth_ == 1)
        learned.call_site = define_call_site(callee, {&key.address, 1});
    errno = earlier_errno;
    return known_[key] = learned;
}

CallSiteId CallSites::search(Callee callee, Frame frame) {
    for (;;) {
        const Key key{frame.return_address, callee};
        const Known found = known(callee, frame);
        if (found.caller == Caller::mpi || found.call_site != CallSiteId::none)
            return (recent_[slot_of(key)] = {key, found.call_site}).call_site;
        if (found.frame_size == 0) return unwind(callee, frame.return_address);
        frame = outer_frame(frame, found.frame_size);
        if (const Key outer{frame.return_address, callee}; recent_[slot_of(outer)].key == outer)
            return recent_[slot_of(outer)].call_site;
    }
}

CallSiteId CallSites::unwind(Callee callee, uintptr_t first) {
    uintptr_t room[Settings::deepest_call_path + extra_frames];
    std::span<const uintptr_t> path = return_addresses(first, {room, depth_ + extra_frames});
    Known innermost = known(callee, {path.front()});
    while (innermost.caller == Caller::layer && path.size() > 1) {
        path = path.subspan(1);
        innermost = known(callee, {path.front()});
    }
    if (innermost.caller == Caller::mpi || innermost.call_site != CallSiteId::none) return innermost.call_site;
    path = path.first(std::min<size_t>(path.size(), depth_));
    const uint64_t hash = XXH3_64bits_withSeed(path.data(), path.size_bytes(), raw(callee));
    if (const auto found = paths_.find(hash); found != paths_.end()) return found->second;
    return paths_[hash] = define_call_site(callee, path);
}

}  // namespace commtrail
