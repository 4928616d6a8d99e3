// A line on standard error that shows how far long work has come. Silent unless that is a terminal.
#pragma once

#include <chrono>
#include <string>

#include "output/model/definitions.hpp"

namespace commtrail {

/// Appears after half a second, and is wiped when it goes out of scope.
class Progress {
public:
    /// `doing` reads like `Analysing`. All events of `definitions` are the whole.
    Progress(std::string doing, const Definitions& definitions);
    ~Progress();
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;

    /// One more event is done. Cheap enough to call for each.
    void step() {
        if (++done_ % events_between_looks == 0) [[unlikely]]
            show();
    }
    uint64_t done() const { return done_; }

private:
    static constexpr uint64_t events_between_looks = 1 << 16;
    void show();

    std::string doing_;
    uint64_t total_ = 0;
    uint64_t done_ = 0;
    std::chrono::steady_clock::time_point due_;
    bool on_terminal_;
    bool shown_ = false;
};

}  // namespace commtrail
