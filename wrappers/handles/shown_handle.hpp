// Shows windows and files in the journal's table of open handles, where `commtrail status` reads them.
#pragma once

#include <memory>
#include <vector>

#include "wrappers/runtime/brief_lock.hpp"
#include "wrappers/runtime/tracer.hpp"

namespace commtrail {

/// An entry of the table, for as long as this object holds it.
class ShownHandle {
public:
    using Kind = journal::OpenHandle::Kind;

    ShownHandle() = default;
    /// `object` is the id of the window or file.
    ShownHandle(Kind kind, uint32_t object, CommId comm, Rank peer = Rank::none)
        : entry_(new (take_slot())
                     journal::OpenHandle{.kind = kind, .comm = comm, .peer = peer, .tag = static_cast<Tag>(object)}) {}

    journal::OpenHandle* operator->() const { return entry_.get(); }
    uint64_t subject() const { return journal::OpenHandle::subject(entry_->kind, static_cast<uint32_t>(entry_->tag)); }
    /// Returns the number of the collective that now begins.
    uint64_t count_collective(Operation operation) const {
        entry_->operation = operation;
        return ++entry_->collectives;
    }

private:
    struct Spare {
        std::atomic<bool> busy = false;
        std::vector<void*> slots;
    };
    struct GiveBack {
        void operator()(journal::OpenHandle* entry) const {
            entry->kind = Kind::unused;
            const BriefLock lock(spare().busy);
            spare().slots.push_back(entry);
        }
    };

    static Spare& spare() {
        static auto* const instance = new Spare;
        return *instance;
    }
    static void* take_slot() {
        const BriefLock lock(spare().busy);
        if (spare().slots.empty()) return recorder().add_slot();
        void* const slot = spare().slots.back();
        spare().slots.pop_back();
        return slot;
    }

    std::unique_ptr<journal::OpenHandle, GiveBack> entry_;
};

/// Shows the communicator, window or file on which a thread's call may block, for as long as this object lives.
class ShownSubject {
public:
    ShownSubject(journal::StreamSection& live, uint64_t subject) : live_(live) {
        live.awaited[0] = subject;
        journal::publish(live.awaited_count, 1);
    }
    ShownSubject(journal::StreamSection& live, CommId comm)
        : ShownSubject(live, journal::OpenHandle::subject(journal::OpenHandle::Kind::comm, raw(comm))) {}
    ~ShownSubject() { journal::publish(live_.awaited_count, 0); }
    ShownSubject(const ShownSubject&) = delete;
    ShownSubject& operator=(const ShownSubject&) = delete;

private:
    journal::StreamSection& live_;
};

}  // namespace commtrail
