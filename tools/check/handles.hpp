// Finds communicators, windows and files that are never freed, and file requests that never finish.
#pragma once

#include "tools/check/evidence.hpp"

namespace commtrail::checking {

class HandleCheck {
public:
    explicit HandleCheck(Evidence& evidence) : evidence_(evidence) {}

    void add(const Occurrence& at, const event::CommCreate& e) { open(at, Fault::leaked_communicator, raw(e.comm)); }
    void add(const Occurrence& at, const event::CommDestroy& e) { close(at, Fault::leaked_communicator, raw(e.comm)); }
    void add(const Occurrence& at, const event::WindowCreate& e) { open(at, Fault::leaked_window, raw(e.window)); }
    void add(const Occurrence& at, const event::WindowDestroy& e) { close(at, Fault::leaked_window, raw(e.window)); }
    void add(const Occurrence& at, const event::FileOpen& e) { open(at, Fault::leaked_file, raw(e.file)); }
    void add(const Occurrence& at, const event::FileClose& e) { close(at, Fault::leaked_file, raw(e.file)); }
    void add(const Occurrence& at, const event::IoBegin& e) {
        if (e.nonblocking) open(at, Fault::unfinished_request, raw(e.file), e.id);
    }
    void add(const Occurrence& at, const event::IoComplete& e) {
        close(at, Fault::unfinished_request, raw(e.file), e.id);
    }
    void finish();

private:
    /// The fault that it would be to leave it open, the rank, the id in the definitions, and that of a transfer.
    using Handle = std::tuple<Fault, WorldRank, uint32_t, uint64_t>;

    void open(const Occurrence& at, Fault fault, uint32_t id, uint64_t transfer = 0);
    void close(const Occurrence& at, Fault fault, uint32_t id, uint64_t transfer = 0);
    std::string describe(Fault fault, uint32_t id) const;

    Evidence& evidence_;
    std::multimap<Handle, Occurrence> open_;  ///< Score-P gives a rank's communicators of one member the same id.
};

}  // namespace commtrail::checking
