// One thread's way from its stack to the call site that an Enter record names: the function, and its whole call path.
//
// Unwinding is slow, but its result depends only on the few words of the stack that it reads. So each path is kept with
// those words, and a later call compares them. It does so in the unwinder's order and stops at the first that differs,
// and so reads no word that the unwinder would not read.
#pragma once

#include <tsl/robin_map.h>

#include <deque>
#include <vector>

#include "output/journal/local_definitions.hpp"
#include "output/mpi/function.hpp"
#include "wrappers/runtime/hashing.hpp"

namespace commtrail {

/// A call in progress: where it returns to, where the caller's frame pointer is, and the stack pointer after the
/// return.
struct Frame {
    uintptr_t return_address = 0;
    uintptr_t frame_pointer_at = 0;  ///< Between the others, so that the compiler does not load those as a slow pair.
    uintptr_t stack_pointer = 0;
};

/// The frame of the function that this stands in.
#define COMMTRAIL_OWN_FRAME                                          \
    ::commtrail::Frame {                                             \
        reinterpret_cast<uintptr_t>(__builtin_return_address(0)),    \
            reinterpret_cast<uintptr_t>(__builtin_frame_address(0)), \
            reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa())       \
    }

/// An MPI function, or an annotated region.
enum class Callee : uint32_t {};
inline Callee callee_of(Function function) { return Callee{raw(function)}; }
inline Callee callee_of(RegionId region) { return static_cast<Callee>(function_count + raw(region)); }

class CallSites {
public:
    /// Paths are cut after `depth` stack frames; with 0, they are whole.
    explicit CallSites(uint32_t depth) : depth_(depth) {}

    /// None for a call that MPI makes to itself.
    [[gnu::always_inline]] journal::CallSiteId call_site(Callee callee, const Frame& frame) {
        Key key{frame.return_address, frame.stack_pointer, raw(callee)};
        const Path* path = find(key);
        for (uint32_t next = 0; path != nullptr; path = find(key)) {
            const Word* const words = path->words.data();
            const size_t count = path->words.size();
            while (next < count && *words[next].address == words[next].value) ++next;
            if (next == count) [[likely]]
                return path->python != 0 ? call_site_in_python(callee, frame, *path) : path->call_site;
            key = {reinterpret_cast<uintptr_t>(path), *words[next].address, next};
            ++next;
        }
        return learn(callee, frame, key);
    }
    /// Its function and site.
    journal::CallSite call_site_at(journal::CallSiteId id);
    /// The same function, from an unknown site.
    journal::CallSiteId without_site(journal::CallSiteId id);
    /// Call it when a module has been unloaded.
    void forget();

private:
    struct Word {
        const uintptr_t* address;
        uintptr_t value;
    };
    struct Path {
        std::vector<Word> words{};
        journal::CallSiteId call_site = journal::CallSiteId::none;
        uint64_t python = 0;  ///< If Python frames follow: a hash of the callee and of the frames so far.
    };
    /// The first path from a frame is found by its return address, stack pointer and callee. Each other is found by the
    /// path that it parts from, and by the value and the number of the word at which it does.
    struct Key {
        uintptr_t from;
        uintptr_t value;
        uint32_t number;
        bool operator==(const Key&) const = default;
    };
    struct Hash {
        size_t operator()(const Key& key) const { return KeyHash()(key.from + 31 * key.value + key.number); }
    };

    [[gnu::always_inline]] const Path* find(const Key& key) const {
        const auto found = paths_by_key_.find(key);
        return found != paths_by_key_.end() ? found->second : nullptr;
    }
    journal::CallSiteId call_site_in_python(Callee callee, const Frame& frame, const Path& path);
    journal::CallSiteId learn(Callee callee, const Frame& frame, const Key& key);
    /// Unwinds, and defines the call site if it is new.
    Path walk(Callee callee, const Frame& frame);

    uint32_t depth_;
    tsl::robin_map<Key, const Path*, Hash> paths_by_key_;
    std::deque<Path> paths_;
    size_t words_ = 0;
    /// By a hash of the callee and the frames, wherever on the stack those are.
    tsl::robin_map<uint64_t, journal::CallSiteId> call_sites_;
    tsl::robin_map<journal::CallSiteId, journal::CallSiteId> without_sites_;
    std::pair<journal::CallSiteId, journal::CallSite> last_asked_{journal::CallSiteId::none, {}};
};

}  // namespace commtrail
