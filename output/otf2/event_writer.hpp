// Writes each kind of event as its OTF2 records.
#pragma once

#include <memory>
#include <span>

#include "output/otf2/numbering.hpp"

namespace commtrail::otf2 {

class EventWriter {
public:
    /// `action` names the archive in errors.
    EventWriter(OTF2_EvtWriter* stream, const Numbering& numbering, const Process& process, std::string_view action);
    ~EventWriter();

    void write(std::span<const Event> events);

private:
    class Records;
    std::unique_ptr<Records> records_;
};

}  // namespace commtrail::otf2
