// Usage: conversion FOLDER ROUNDS. Times the conversion of rank 0's journal in FOLDER, against a bare loop that hands
// libotf2 the same records. Prints the two medians in seconds.
//
// The bare loop takes a short run of records from the converted archive, through libotf2's reader, and writes it again
// and again. So the journal must be that of a program that repeats itself.
#include <algorithm>
#include <chrono>
#include <functional>
#include <iostream>

#include "output/base/error.hpp"
#include "output/journal/decoder.hpp"
#include "output/merge/journal_trace.hpp"
#include "output/otf2/check.hpp"
#include "output/otf2/writer.hpp"

namespace commtrail {
namespace {

namespace fs = std::filesystem;

struct StoredAttribute {
    OTF2_AttributeRef id = 0;
    OTF2_Type type = 0;
    OTF2_AttributeValue value{};
};

struct Record {
    OTF2_TimeStamp time = 0;
    std::vector<StoredAttribute> attributes;
    std::function<void(OTF2_EvtWriter*, OTF2_AttributeList*, OTF2_TimeStamp)> write;
};

template <auto write, typename... Fields>
OTF2_CallbackCode keep(OTF2_LocationRef, OTF2_TimeStamp time, uint64_t, void* records, OTF2_AttributeList* list,
                       Fields... fields) {
    Record& record = static_cast<std::vector<Record>*>(records)->emplace_back();
    record.time = time;
    record.write = [=](OTF2_EvtWriter* to, OTF2_AttributeList* added, OTF2_TimeStamp now) {
        write(to, added, now, fields...);
    };
    for (uint32_t i = 0; i < OTF2_AttributeList_GetNumberOfElements(list); ++i) {
        StoredAttribute& each = record.attributes.emplace_back();
        OTF2_AttributeList_GetAttributeByIndex(list, i, &each.id, &each.type, &each.value);
    }
    return OTF2_CALLBACK_SUCCESS;
}

/// Some from the middle of the `count` records, few enough to stay in the cache.
std::vector<Record> some_records(const fs::path& archive, uint64_t count) {
    constexpr uint64_t wanted = 240;
    OTF2_Reader* reader = otf2::check(OTF2_Reader_Open((archive / "traces.otf2").c_str()), "read the archive");
    OTF2_Reader_SetSerialCollectiveCallbacks(reader);
    OTF2_Reader_SelectLocation(reader, 0);
    OTF2_Reader_OpenEvtFiles(reader);
    OTF2_EvtReader* events = OTF2_Reader_GetEvtReader(reader, 0);
    OTF2_EvtReaderCallbacks* callbacks = OTF2_EvtReaderCallbacks_New();
    // clang-format off
#define KEEP(name) OTF2_EvtReaderCallbacks_Set##name##Callback(callbacks, keep<OTF2_EvtWriter_##name>);
    KEEP(Enter) KEEP(Leave) KEEP(MpiSend) KEEP(MpiRecv) KEEP(MpiIsend) KEEP(MpiIsendComplete) KEEP(MpiIrecvRequest)
    KEEP(MpiIrecv) KEEP(MpiCollectiveBegin) KEEP(MpiCollectiveEnd) KEEP(NonBlockingCollectiveRequest)
    KEEP(NonBlockingCollectiveComplete) KEEP(ParameterUnsignedInt) KEEP(ParameterString) KEEP(CommCreate)
    KEEP(CommDestroy) KEEP(RmaPut) KEEP(RmaGet) KEEP(RmaSync) KEEP(RmaOpCompleteNonBlocking) KEEP(RmaOpCompleteRemote)
    KEEP(RmaCollectiveBegin) KEEP(RmaCollectiveEnd) KEEP(IoOperationBegin) KEEP(IoOperationComplete)
    std::vector<Record> records;
    // clang-format on
    OTF2_Reader_RegisterEvtCallbacks(reader, events, callbacks, &records);
    OTF2_EvtReader_Seek(events, count / 2);
    uint64_t read = 0;
    OTF2_Reader_ReadLocalEvents(reader, events, wanted, &read);
    OTF2_EvtReaderCallbacks_Delete(callbacks);
    OTF2_Reader_Close(reader);
    if (records.size() != wanted) throw Error("the journal is too short, or has records that the bare loop lacks");
    return records;
}

/// With one chunk that is used again, which is OTF2's fastest way.
void write_bare(const fs::path& folder, const std::vector<Record>& records, uint64_t count) {
    static std::array<char, OTF2_CHUNK_SIZE_MIN> chunk;
    static const OTF2_MemoryCallbacks memory{
        [](void*, OTF2_FileType, OTF2_LocationRef, void** lent, uint64_t) -> void* {
            return *lent != nullptr ? nullptr : *lent = chunk.data();
        },
        [](void*, OTF2_FileType, OTF2_LocationRef, void** lent, bool) { *lent = nullptr; }};
    static const OTF2_FlushCallbacks flushing{
        [](void*, OTF2_FileType, OTF2_LocationRef, void*, bool) -> OTF2_FlushType { return OTF2_FLUSH; }, nullptr};
    OTF2_Archive* archive = OTF2_Archive_Open(folder.c_str(), "traces", OTF2_FILEMODE_WRITE, chunk.size(), chunk.size(),
                                              OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(archive, &flushing, nullptr);
    OTF2_Archive_SetMemoryCallbacks(archive, &memory, nullptr);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_OpenEvtFiles(archive);
    OTF2_EvtWriter* writer = OTF2_Archive_GetEvtWriter(archive, 0);
    OTF2_AttributeList* list = OTF2_AttributeList_New();
    for (uint64_t done = 0, shift = 0; done < count;
         done += records.size(), shift += records.back().time - records.front().time) {
        for (const Record& record : records) {
            for (const StoredAttribute& each : record.attributes)
                OTF2_AttributeList_AddAttribute(list, each.id, each.type, each.value);
            record.write(writer, record.attributes.empty() ? nullptr : list, record.time + shift);
        }
    }
    OTF2_AttributeList_Delete(list);
    OTF2_Archive_CloseEvtWriter(archive, writer);
    OTF2_Archive_Close(archive);
}

uint64_t convert(const JournalTrace& trace, const fs::path& folder) {
    const Definitions& all = trace.definitions();
    const otf2::Numbering numbering(all, all.vocabulary, static_cast<uint32_t>(all.processes.size()));
    otf2::Writer writer(folder, otf2::Writer::Part::primary, numbering);
    journal::Decoder decoder(*trace.process(WorldRank{0}), 0, journal::Decoder::Purpose::archive);
    const uint64_t count = writer.write_location({WorldRank{0}}, all.processes[WorldRank{0}], decoder);
    writer.write_definitions(all);
    writer.close();
    return count;
}

void compare(const fs::path& folder, size_t rounds) {
    const JournalTrace trace(TraceFolder(folder), {});
    const fs::path out = folder / "converted";
    const uint64_t count = convert(trace, out);
    const std::vector<Record> records = some_records(out, count);
    std::array<std::vector<double>, 2> seconds;
    for (size_t turn = 0; turn < 2 * rounds; ++turn) {
        fs::remove_all(out);
        const auto start = std::chrono::steady_clock::now();
        if (turn % 2 == 0) convert(trace, out);
        if (turn % 2 == 1) write_bare(out, records, count);
        seconds.at(turn % 2).push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    for (std::vector<double>& times : seconds) {
        std::sort(times.begin(), times.end());
        std::cout << times.at(rounds / 2) << '\n';
    }
}

}  // namespace
}  // namespace commtrail

int main(int argc, char** argv) {
    if (argc != 3) return 2;
    commtrail::compare(argv[1], std::stoul(argv[2]));
}
