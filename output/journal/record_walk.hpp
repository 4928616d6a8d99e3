// Walks through the records of a block as they are stored, for work that needs no events.
#pragma once

#include "output/journal/records.hpp"

namespace commtrail::journal {

struct EnterRecord {
    CallSiteId call_site = CallSiteId::none;
    Ticks elapsed{};
};

template <typename Record>
[[gnu::always_inline]] inline Record take_record(Cursor& cursor) {
    Record record;
    const auto take_field = [&]<typename Field>(Field & field) __attribute__((always_inline)) {
        field = from_number<Field>(cursor.varint());
    };
    for_each_field(record, take_field);
    return record;
}

/// Calls `visit(record)` for the next record, with the cursor after it. Requests are not decoded. Throws Malformed.
template <typename Visit>
[[gnu::always_inline]] inline void visit_record(Cursor& cursor, Visit&& visit) {
    switch (const uint64_t code = cursor.varint()) {
#define COMMTRAIL_VISIT_RECORD(code, Record, ...) \
    case code: visit(take_record<Record>(cursor)); break;
        COMMTRAIL_RECORDS(COMMTRAIL_VISIT_RECORD)
        default:
            if (code < first_call_site_code) throw Malformed();
            visit(EnterRecord{static_cast<CallSiteId>(code - first_call_site_code), {cursor.varint()}});
    }
}

/// Stops at bytes that are no record.
template <typename Visit>
void for_each_record(std::string_view records, Visit&& visit) try {
    for (Cursor cursor(records); !cursor.at_end();) visit_record(cursor, visit);
} catch (const Malformed&) {
    return;
}

/// For a record without a request.
template <typename Record>
void append_record(std::string& records, const Record& record) {
    if constexpr (std::is_same_v<Record, EnterRecord>) {
        encode(records, raw(record.call_site) + first_call_site_code);
        encode(records, record.elapsed);
    } else {
        records += static_cast<char>(code_of<Record>);
        encode(records, record);
    }
}

}  // namespace commtrail::journal
