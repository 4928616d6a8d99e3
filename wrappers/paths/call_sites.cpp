#include "wrappers/paths/call_sites.hpp"

#include <pthread.h>
#include <xxhash.h>

#include "wrappers/paths/modules.hpp"
#include "wrappers/paths/python.hpp"
#include "wrappers/paths/site_table.hpp"
#include "wrappers/paths/tail_calls.hpp"
#include "wrappers/paths/unwinding.hpp"
#include "wrappers/runtime/own_stack.hpp"
#include "wrappers/runtime/tracer.hpp"

namespace commtrail {
namespace {

using journal::CallSiteId;

/// With alloca or fibers, one path may stand at any number of addresses. Beyond this the thread starts again.
constexpr size_t most_words = 128 << 10;

struct Row {
    const char* name;
    Role role;
};
#define COMMTRAIL_ROW(name, role, is_query) {#name, Role::role},
constexpr Row rows[] = {COMMTRAIL_FUNCTIONS(COMMTRAIL_ROW)};

bool is_mpi(Callee callee) { return raw(callee) < function_count; }

RegionId region_of(Callee callee) {
    if (!is_mpi(callee)) return static_cast<RegionId>(raw(callee) - function_count);
    return recorder().region(rows[raw(callee)].name, rows[raw(callee)].role);
}

AddressRange stack_of_thread() {
    thread_local const AddressRange stack = [] {
        pthread_attr_t attributes;
        void* lowest = nullptr;
        size_t size = 0;
        if (pthread_getattr_np(pthread_self(), &attributes) != 0) return AddressRange();
        pthread_attr_getstack(&attributes, &lowest, &size);
        pthread_attr_destroy(&attributes);
        return AddressRange{reinterpret_cast<uintptr_t>(lowest), reinterpret_cast<uintptr_t>(lowest) + size};
    }();
    return stack;
}

/// Reads the stack that `frame` is on. The bounds of a fiber's or a signal handler's stack are not known.
std::optional<uintptr_t> read_above(const Frame& frame, uintptr_t address) {
    const AddressRange stack = stack_of_thread();
    if (address % sizeof address != 0) return std::nullopt;
    if (!stack.holds(frame.stack_pointer)) return read_safely(address);
    if (address < frame.frame_pointer_at || address >= stack.end) return std::nullopt;
    return *reinterpret_cast<const uintptr_t*>(address);
}

/// Picks the program's own frames out of a stack, from the innermost outwards.
struct ProgramFrames {
    /// False once the rest of the stack does not matter.
    bool add(const CodeAddress& frame) {
        if (own.empty()) {
            const Caller caller = caller_at(frame.address);
            is_from_mpi = caller == Caller::mpi;
            if (caller != Caller::program) return !is_from_mpi;
        }
        is_from_python = python::is_part_of_interpreter(*frame.module);
        if (!is_from_python && !frame.module->is_tracer) own.push_back(frame.address);
        return !is_from_python && (depth == 0 || own.size() < depth);
    }

    uint32_t depth = 0;
    std::vector<uintptr_t> own{};
    bool is_from_mpi = false;
    bool is_from_python = false;
};

/// `stack` is all that was unwound.
CallSiteId define(Callee callee, const ProgramFrames& frames, const std::vector<CodeAddress>& stack) {
    std::vector<CodeAddress> path;
    for (const CodeAddress& frame : stack) {
        if (path.size() < frames.own.size() && frame.address == frames.own[path.size()]) path.push_back(frame);
    }
    if (!path.empty() && is_mpi(callee)) {
        const std::vector<CodeAddress> missing = find_tail_calls(path, rows[raw(callee)].name);
        path.insert(path.begin(), missing.begin(), missing.end());
    }
    std::vector<Site> in_python = frames.is_from_python ? python::frames() : std::vector<Site>();
    if (frames.depth != 0 && in_python.size() > frames.depth) in_python.resize(frames.depth);
    if (path.empty() && in_python.empty()) path.push_back(stack.back());
    return recorder().call_site(region_of(callee), define_path(path, define_path(in_python)));
}

/// The tracer's rare work, which a signal's handler that calls MPI must not find half done.
CallSiteId undisturbed(auto&& work) {
    return on_own_stack([&] {
        const QuietSignals held(true);
        return work();
    });
}

}  // namespace

journal::CallSite CallSites::call_site_at(CallSiteId id) {
    if (last_asked_.first != id) last_asked_ = {id, recorder().call_site_at(id)};
    return last_asked_.second;
}

CallSiteId CallSites::without_site(CallSiteId id) {
    if (const auto known = without_sites_.find(id); known != without_sites_.end()) return known->second;
    return undisturbed(
        [&] { return without_sites_[id] = recorder().call_site(call_site_at(id).region, SiteId::none); });
}

void CallSites::forget() {
    paths_by_key_.clear();
    paths_.clear();
    call_sites_.clear();
    words_ = 0;
}

CallSites::Path CallSites::walk(Callee callee, const Frame& frame) {
    Path path;
    const auto read = [&](uintptr_t address) {
        const std::optional<uintptr_t> value = read_above(frame, address);
        if (value) path.words.push_back({reinterpret_cast<const uintptr_t*>(address), *value});
        return value;
    };
    ProgramFrames frames{depth_};
    const Registers start{frame.return_address, frame.stack_pointer, 0, frame.frame_pointer_at};
    const std::vector<CodeAddress> stack = unwind(start, read, [&](const auto& each) { return frames.add(each); });
    path.words.shrink_to_fit();
    if (frames.is_from_mpi) return path;

    uint64_t hash = raw(callee);
    for (const CodeAddress& each : stack) hash = XXH3_64bits_withSeed(&each.address, sizeof each.address, hash);
    if (frames.is_from_python) hash = python::hash_frames(path.python = hash | 1);
    const auto known = call_sites_.find(hash);
    path.call_site = known != call_sites_.end() ? known->second : call_sites_[hash] = define(callee, frames, stack);
    return path;
}

CallSiteId CallSites::learn(Callee callee, const Frame& frame, const Key& key) {
    return undisturbed([&] {
        const Path& path = paths_.emplace_back(walk(callee, frame));
        const CallSiteId id = path.call_site;
        paths_by_key_[key] = &path;
        words_ += path.words.size() + sizeof(Path) / sizeof(Word);
        if (words_ > most_words) forget();
        return id;
    });
}

CallSiteId CallSites::call_site_in_python(Callee callee, const Frame& frame, const Path& path) {
    const auto known = call_sites_.find(python::hash_frames(path.python));
    if (known != call_sites_.end()) [[likely]]
        return known->second;
    return undisturbed([&] { return walk(callee, frame).call_site; });
}

}  // namespace commtrail
