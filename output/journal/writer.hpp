// One process's journal: the mapped live file, and the files that full blocks spill into.
//
// Nothing here throws or raises a signal once the journal is open. When it cannot go on, it stops for good, and what
// it holds stays readable.
#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "output/base/error.hpp"
#include "output/base/file.hpp"
#include "output/journal/files.hpp"
#include "output/journal/held_folder.hpp"
#include "output/journal/local_definitions.hpp"
#include "output/journal/reentrant_lock.hpp"

namespace commtrail::journal {

/// The file system does not allow writable shared mappings.
struct MappingRefused : Error {
    using Error::Error;
};

class Dropper;

class Writer {
public:
    static constexpr size_t largest_block = 112 << 10;
    static constexpr uint64_t smallest_budget = 1 << 20;

    struct Options {
        uint64_t budget = 0;  ///< For all files, until `set_limit`. The size of blocks follows from it. 0 is none.
        std::optional<uint64_t> reserve{};
        std::function<ClockSample()> sample_clock = [] { return ClockSample(); };
        std::function<void(const std::string& reason)> on_stop = [](const std::string&) {};
        /// Runs the work on files, whose errors need more stack than a traced program may have.
        void (*call)(void (*work)(void*), void* argument) = [](void (*work)(void*), void* argument) { work(argument); };
        bool packs = false;  ///< Blocks are compressed as they fill.
        std::function<void()> on_first_drop = [] {};
    };

    /// Creates the journal, and holds the lock that tells others that its process lives. Throws an Error.
    Writer(Files files, Options options);
    ~Writer();

    template <typename... Values>
    void define(Defines what, const Values&... values) {
        const ReentrantLock lock(owner_);
        handles_ += what == Defines::comm || what == Defines::window || what == Defines::file;
        record_.clear();
        encode(record_, std::tie(what, values...));
        if (!put_definition(record_)) define_after_spilling(record_);
    }
    /// Also writes out the definitions, so that the identity does not depend on the live file.
    void identify(const Identity& identity);

    /// From now on the oldest events give way to their totals, so that the files stay within `limit`.
    void set_limit(const Limit& limit);

    /// Room for a thread's Stream. Null once the journal has stopped.
    StreamSection* add_stream();
    /// `slot_size` zero bytes that start with a OpenHandle. Never null: a journal that has stopped uses the heap.
    void* add_slot();
    /// Appends a block. False if the journal has stopped.
    bool spill(const BlockHeader& header, const void* records);

    /// Moves the journal into another folder on the same file system.
    void move_to(const std::filesystem::path& folder);
    /// Shows other hosts that the process runs. See liveness.hpp.
    void beat();
    /// Tells others that the process has ended, though it lives on.
    void mark_end();
    /// In a forked child, gives up the parent's files without touching them.
    void abandon();

    /// Where they are now: the trace folder may have been renamed.
    Files files();
    size_t block_size() const;
    ClockSample sample_clock() const { return options_.sample_clock(); }

private:
    struct Segment {
        uint64_t number = 0;
        uint64_t size = 0;
    };
    struct Packing;

    /// Runs `work` under the lock, and stops the journal if it throws. It blocks no signals: a blocked one would go to
    /// another thread, perhaps one of MPI's own. Each rare step that a handler must not find half done blocks them
    /// itself.
    bool guarded(const std::function<void()>& work);
    bool guarded_here(const std::function<void()>& work);
    /// Throws an Error if the journal has been deleted.
    void find_files();
    /// False if the block of definitions has no room for it.
    bool put_definition(std::string_view record);
    void define_after_spilling(std::string_view record);
    void* add_section();
    void append_definitions(const BlockHeader& header, std::string_view records);
    void append_events(const BlockHeader& header, std::string_view stored);
    void spill_definitions();
    /// What the budget leaves for the segments.
    uint64_t room_for_events() const;
    /// Call it before any file grows by `bytes`, of which `event_bytes` go into the last segment.
    void make_room(uint64_t bytes, uint64_t event_bytes = 0);
    void drop_segments(uint64_t bytes_to_keep);

    Files files_;
    HeldFolder trace_folder_;  ///< The one above that of the files.
    Options options_;
    ReentrantLock::Owner owner_{};
    bool stopped_ = false;
    SpaceWatch space_;
    File live_;
    File definitions_file_;
    File events_file_;
    std::vector<void*> sections_;
    ProcessSection* process_ = nullptr;
    StreamSection* definitions_ = nullptr;
    std::string record_;  ///< Kept, so that a definition allocates nothing.
    HandleSection* handle_section_ = nullptr;
    std::deque<Segment> segments_;
    uint64_t budget_ = options_.budget;
    uint64_t segment_bytes_ = 0;
    uint64_t definition_bytes_ = 0;
    uint64_t handles_ = 0;              ///< How many communicators, windows and files have been defined.
    std::unique_ptr<Dropper> dropper_;  ///< From the first drop on.
    std::unique_ptr<Packing> packing_;
};

}  // namespace commtrail::journal
