// One thread's way from a return address to the call_site that its Enter record names.
#pragma once

#include <tsl/robin_map.h>

#include "output/journal/local_definitions.hpp"
#include "output/mpi/function.hpp"
#include "wrappers/paths/modules.hpp"
#include "wrappers/paths/unwinding.hpp"
#include "wrappers/runtime/hashing.hpp"

namespace commtrail {

/// An MPI function, or an annotated region.
enum class Callee : uint32_t {};
inline Callee callee_of(Function function) { return Callee{raw(function)}; }
inline Callee callee_of(RegionId region) { return static_cast<Callee>(function_count + raw(region)); }

class CallSites {
public:
    explicit CallSites(uint32_t depth) : depth_(depth) {}

    /// None for a call that MPI makes to itself.
    [[gnu::always_inline]] journal::CallSiteId call_site(Callee callee, Frame frame) {
        const Entry& recent = recent_[slot_of({frame.return_address, callee})];
        if (recent.key == Key{frame.return_address, callee}) [[likely]]
            return recent.call_site;
        return search(callee, frame);
    }

    /// Its function and site.
    journal::CallSite call_site_at(journal::CallSiteId id);
    void forget();

private:
    struct Key {
        uintptr_t address = 0;
        Callee callee{};

        bool operator==(const Key&) const = default;
    };
    struct Hash {
        size_t operator()(const Key& key) const { return KeyHash()(key.address + (uint64_t{raw(key.callee)} << 20)); }
    };
    struct Entry {
        Key key;
        journal::CallSiteId call_site = journal::CallSiteId::none;
    };
    struct Known {
        Caller caller = Caller::program;
        uint32_t frame_size = 0;  ///< Of a layer, if it is fixed.
        journal::CallSiteId call_site = journal::CallSiteId::none;
    };

    size_t slot_of(const Key& key) const { return Hash()(key) % recent_.size(); }
    Known known(Callee callee, Frame frame);
    journal::CallSiteId search(Callee callee, Frame frame);
    journal::CallSiteId unwind(Callee callee, uintptr_t first);

    uint32_t depth_;
    std::pair<journal::CallSiteId, journal::CallSite> last_asked_{journal::CallSiteId::none, {}};
    /// Only addresses that decide the call_site alone.
    std::array<Entry, 256> recent_{};
    tsl::robin_map<Key, Known, Hash> known_;
    /// By a hash of the whole path.
    tsl::robin_map<uint64_t, journal::CallSiteId> paths_;
};

}  // namespace commtrail
