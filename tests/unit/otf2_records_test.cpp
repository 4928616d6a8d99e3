// Holds our reader of .evt files to libotf2's, record by record.
#include <gtest/gtest.h>

#include <cstdlib>
#include <functional>
#include <map>
#include <memory>
#include <random>

#include "output/otf2/records.hpp"
#include "tests/unit/foreign_archive.hpp"

// Other tools still write the records that OTF2 has replaced.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace commtrail::otf2 {
namespace {

namespace fs = std::filesystem;
using Random = std::mt19937_64;
/// A record: its type, its time, the id, type and value of each attribute, and its fields.
using Numbers = std::vector<uint64_t>;

uint64_t lowest(size_t bytes, uint64_t number) { return bytes == 8 ? number : number % (uint64_t{1} << 8 * bytes); }

size_t size_of_attribute(OTF2_Type type) {
    if (type == OTF2_TYPE_UINT8 || type == OTF2_TYPE_INT8) return 1;
    if (type == OTF2_TYPE_UINT16 || type == OTF2_TYPE_INT16) return 2;
    const bool is_wide =
        type == OTF2_TYPE_UINT64 || type == OTF2_TYPE_INT64 || type == OTF2_TYPE_DOUBLE || type == OTF2_TYPE_LOCATION;
    return is_wide ? 8 : 4;
}

/// Of any length, and often zero or all ones, which have encodings of their own.
uint64_t any_number(Random& random) {
    const uint64_t bytes = random() % 10;
    return bytes == 9 ? UINT64_MAX : lowest(bytes, random());
}

OTF2_CallbackCode keep(void* records, uint8_t type, uint64_t time, OTF2_AttributeList* list, const Numbers& fields) {
    Numbers& record = static_cast<std::vector<Numbers>*>(records)->emplace_back(Numbers{type, time});
    for (uint32_t index = 0; index < OTF2_AttributeList_GetNumberOfElements(list); ++index) {
        OTF2_AttributeRef id = 0;
        OTF2_Type of = 0;
        OTF2_AttributeValue value{};
        OTF2_AttributeList_GetAttributeByIndex(list, index, &id, &of, &value);
        record.insert(record.end(), {id, of, lowest(size_of_attribute(of), value.uint64)});
    }
    record.insert(record.end(), fields.begin(), fields.end());
    return OTF2_CALLBACK_SUCCESS;
}

/// How each reader takes one type of record, and how to write a random one.
struct RecordKind {
    std::function<void(OTF2_EvtReaderCallbacks*)> listen;
    Numbers (*read)(Fields&);
    std::function<OTF2_ErrorCode(OTF2_EvtWriter*, OTF2_AttributeList*, uint64_t, Random&)> write;
};
using RecordKinds = std::map<uint8_t, RecordKind>;

/// A record of plain fields, whose types come from the signature of libotf2's writer.
template <auto type, typename... Field>
RecordKinds::value_type plain(auto set_callback,
                              OTF2_ErrorCode (*write)(OTF2_EvtWriter*, OTF2_AttributeList*, uint64_t, Field...)) {
    const auto callback =
        +[](uint64_t, uint64_t time, uint64_t, void* records, OTF2_AttributeList* list, Field... field) {
            return keep(records, static_cast<uint8_t>(type), time, list, {static_cast<uint64_t>(field)...});
        };
    return {static_cast<uint8_t>(type),
            {[=](OTF2_EvtReaderCallbacks* callbacks) { set_callback(callbacks, callback); },
             []([[maybe_unused]] Fields& fields) {
                 return Numbers{(sizeof(Field) == 1   ? fields.byte()
                                 : sizeof(Field) == 4 ? fields.number32()
                                                      : fields.number())...};
             },
             [=](OTF2_EvtWriter* writer, OTF2_AttributeList* list, uint64_t time, [[maybe_unused]] Random& random) {
                 return write(writer, list, time, static_cast<Field>(any_number(random))...);
             }}};
}

void listen_for_metrics(OTF2_EvtReaderCallbacks* callbacks) {
    OTF2_EvtReaderCallbacks_SetMetricCallback(
        callbacks, [](uint64_t, uint64_t time, uint64_t, void* records, OTF2_AttributeList* list, uint32_t metric,
                      uint8_t count, const OTF2_Type* types, const OTF2_MetricValue* values) {
            Numbers fields{metric};
            for (size_t i = 0; i < count; ++i) fields.insert(fields.end(), {types[i], values[i].unsigned_int});
            return keep(records, static_cast<uint8_t>(RecordType::metric), time, list, fields);
        });
}

Numbers read_metric(Fields& fields) {
    Numbers numbers{fields.number32()};
    for (int left = fields.byte(); left > 0; --left) numbers.insert(numbers.end(), {fields.byte(), fields.number()});
    return numbers;
}

OTF2_ErrorCode write_metric(OTF2_EvtWriter* writer, OTF2_AttributeList* list, uint64_t time, Random& random) {
    const auto count = static_cast<uint8_t>(1 + random() % 60);
    const std::vector<OTF2_Type> types(count, random() % 2 == 0 ? OTF2_TYPE_DOUBLE : OTF2_TYPE_INT64);
    std::vector<OTF2_MetricValue> values(count);
    for (OTF2_MetricValue& value : values) value.unsigned_int = any_number(random);
    return OTF2_EvtWriter_Metric(writer, list, time, 3, count, types.data(), values.data());
}

void listen_for_programs(OTF2_EvtReaderCallbacks* callbacks) {
    OTF2_EvtReaderCallbacks_SetProgramBeginCallback(
        callbacks, [](uint64_t, uint64_t time, uint64_t, void* records, OTF2_AttributeList* list, uint32_t name,
                      uint32_t count, const OTF2_StringRef* arguments) {
            Numbers fields(arguments, arguments + count);
            fields.push_back(name);
            return keep(records, static_cast<uint8_t>(RecordType::program_begin), time, list, fields);
        });
}

Numbers read_program(Fields& fields) {
    const uint32_t name = fields.number32();
    Numbers numbers(fields.number32());
    for (uint64_t& argument : numbers) argument = fields.number32();
    numbers.push_back(name);
    return numbers;
}

OTF2_ErrorCode write_program(OTF2_EvtWriter* writer, OTF2_AttributeList* list, uint64_t time, Random& random) {
    std::vector<OTF2_StringRef> arguments(1 + random() % 150);
    for (OTF2_StringRef& argument : arguments) argument = static_cast<uint32_t>(any_number(random));
    return OTF2_EvtWriter_ProgramBegin(writer, list, time, 5, static_cast<uint32_t>(arguments.size()),
                                       arguments.data());
}

#define PLAIN(type, name) plain<type>(OTF2_EvtReaderCallbacks_Set##name##Callback, OTF2_EvtWriter_##name)

/// All event records of OTF2 3.0. Those that our reader only skips have a number and no name.
RecordKinds record_kinds() {
    using enum RecordType;
    RecordKinds kinds{// clang-format off
        PLAIN(10, BufferFlush), PLAIN(measurement, MeasurementOnOff), PLAIN(enter, Enter), PLAIN(leave, Leave),
        PLAIN(send, MpiSend), PLAIN(isend, MpiIsend), PLAIN(isend_complete, MpiIsendComplete),
        PLAIN(irecv_request, MpiIrecvRequest), PLAIN(recv, MpiRecv), PLAIN(irecv, MpiIrecv), PLAIN(20, MpiRequestTest),
        PLAIN(request_cancelled, MpiRequestCancelled), PLAIN(collective_begin, MpiCollectiveBegin),
        PLAIN(collective_end, MpiCollectiveEnd), PLAIN(24, OmpFork), PLAIN(25, OmpJoin), PLAIN(26, OmpAcquireLock),
        PLAIN(27, OmpReleaseLock), PLAIN(28, OmpTaskCreate), PLAIN(29, OmpTaskSwitch), PLAIN(30, OmpTaskComplete),
        PLAIN(parameter_string, ParameterString), PLAIN(parameter_int, ParameterInt),
        PLAIN(parameter_unsigned, ParameterUnsignedInt), PLAIN(win_create, RmaWinCreate),
        PLAIN(win_destroy, RmaWinDestroy), PLAIN(rma_collective_begin, RmaCollectiveBegin),
        PLAIN(rma_collective_end, RmaCollectiveEnd), PLAIN(rma_group_sync, RmaGroupSync),
        PLAIN(rma_request_lock, RmaRequestLock), PLAIN(rma_acquire_lock, RmaAcquireLock), PLAIN(42, RmaTryLock),
        PLAIN(rma_release_lock, RmaReleaseLock), PLAIN(rma_sync, RmaSync), PLAIN(45, RmaWaitChange),
        PLAIN(rma_put, RmaPut), PLAIN(rma_get, RmaGet), PLAIN(rma_atomic, RmaAtomic),
        PLAIN(rma_complete_blocking, RmaOpCompleteBlocking), PLAIN(rma_complete_nonblocking, RmaOpCompleteNonBlocking),
        PLAIN(51, RmaOpTest), PLAIN(rma_complete_remote, RmaOpCompleteRemote), PLAIN(53, ThreadFork),
        PLAIN(54, ThreadJoin), PLAIN(55, ThreadTeamBegin), PLAIN(56, ThreadTeamEnd), PLAIN(57, ThreadAcquireLock),
        PLAIN(58, ThreadReleaseLock), PLAIN(59, ThreadTaskCreate), PLAIN(60, ThreadTaskSwitch),
        PLAIN(61, ThreadTaskComplete), PLAIN(62, ThreadCreate), PLAIN(63, ThreadBegin), PLAIN(64, ThreadWait),
        PLAIN(65, ThreadEnd), PLAIN(context_enter, CallingContextEnter), PLAIN(context_leave, CallingContextLeave),
        PLAIN(68, CallingContextSample), PLAIN(io_create_handle, IoCreateHandle),
        PLAIN(io_destroy_handle, IoDestroyHandle), PLAIN(71, IoDuplicateHandle), PLAIN(io_seek, IoSeek),
        PLAIN(73, IoChangeStatusFlags), PLAIN(io_delete_file, IoDeleteFile), PLAIN(io_begin, IoOperationBegin),
        PLAIN(76, IoOperationTest), PLAIN(77, IoOperationIssued), PLAIN(io_complete, IoOperationComplete),
        PLAIN(io_cancelled, IoOperationCancelled), PLAIN(80, IoAcquireLock), PLAIN(81, IoReleaseLock),
        PLAIN(82, IoTryLock), PLAIN(program_end, ProgramEnd), PLAIN(icollective_request, NonBlockingCollectiveRequest),
        PLAIN(icollective_complete, NonBlockingCollectiveComplete), PLAIN(comm_create, CommCreate),
        PLAIN(comm_destroy, CommDestroy),
                      // clang-format on
                      {static_cast<uint8_t>(metric), {listen_for_metrics, read_metric, write_metric}},
                      {static_cast<uint8_t>(program_begin), {listen_for_programs, read_program, write_program}}};
    // The field of BufferFlush is a time, and times are not compressed.
    kinds.at(10).read = [](Fields& fields) { return Numbers{fields.fixed<uint64_t>()}; };
    return kinds;
}

uint64_t read_attribute(OTF2_Type type, Fields& fields) {
    const size_t size = size_of_attribute(type);
    if (size < 4) return size == 1 ? fields.byte() : fields.fixed<uint16_t>();
    if (type == OTF2_TYPE_FLOAT) return fields.fixed<uint32_t>();
    return type == OTF2_TYPE_DOUBLE ? fields.fixed<uint64_t>() : lowest(size, fields.number());
}

std::vector<Numbers> read_by_us(const fs::path& path, uint64_t chunk_bytes, size_t buffer_bytes) {
    const RecordKinds kinds = record_kinds();
    RecordFile file(path, RecordFile::Content::events, chunk_bytes, buffer_bytes);
    std::vector<Numbers> records;
    Numbers attributes;
    RecordType type{};
    for (Fields fields; file.next(type, fields);) {
        if (type == RecordType::attributes) {
            for (uint32_t left = fields.number32(); left > 0; --left) {
                const uint32_t id = fields.number32();
                const OTF2_Type of = fields.byte();
                attributes.insert(attributes.end(), {id, of, read_attribute(of, fields)});
            }
            continue;
        }
        Numbers& record = records.emplace_back(Numbers{static_cast<uint8_t>(type), file.time()});
        for (const Numbers& part : {attributes, kinds.at(static_cast<uint8_t>(type)).read(fields)})
            record.insert(record.end(), part.begin(), part.end());
        attributes.clear();
    }
    EXPECT_FALSE(file.is_cut_short());
    return records;
}

/// Without the location's definitions, so that libotf2 maps no id and corrects no time.
std::vector<Numbers> read_by_library(const fs::path& anchor, uint64_t location, uint64_t& chunk_bytes) {
    const std::unique_ptr<OTF2_Reader, decltype(&OTF2_Reader_Close)> reader(OTF2_Reader_Open(anchor.c_str()),
                                                                            OTF2_Reader_Close);
    OTF2_Reader_SetSerialCollectiveCallbacks(reader.get());
    uint64_t definition_chunk_bytes = 0;
    OTF2_Reader_GetChunkSize(reader.get(), &chunk_bytes, &definition_chunk_bytes);
    OTF2_Reader_SelectLocation(reader.get(), location);
    OTF2_Reader_OpenEvtFiles(reader.get());
    OTF2_EvtReader* events = OTF2_Reader_GetEvtReader(reader.get(), location);
    OTF2_EvtReaderCallbacks* callbacks = OTF2_EvtReaderCallbacks_New();
    for (const auto& [type, kind] : record_kinds()) kind.listen(callbacks);
    std::vector<Numbers> records;
    OTF2_Reader_RegisterEvtCallbacks(reader.get(), events, callbacks, &records);
    OTF2_EvtReaderCallbacks_Delete(callbacks);
    uint64_t count = 0;
    EXPECT_EQ(OTF2_Reader_ReadAllLocalEvents(reader.get(), events, &count), OTF2_SUCCESS);
    EXPECT_EQ(count, records.size());
    return records;
}

/// Adds the number of records to `compared`.
void compare_readers(const fs::path& anchor, size_t& compared) {
    for (const fs::path& file : fs::directory_iterator(anchor.parent_path() / anchor.stem())) {
        if (file.extension() != ".evt") continue;
        uint64_t chunk_bytes = 0;
        const std::vector<Numbers> expected = read_by_library(anchor, std::stoull(file.stem()), chunk_bytes);
        for (const size_t buffer_bytes : {size_t{300}, size_t{64} << 10}) {
            const std::vector<Numbers> found = read_by_us(file, chunk_bytes, buffer_bytes);
            ASSERT_EQ(found.size(), expected.size()) << file;
            for (size_t i = 0; i < found.size(); ++i) ASSERT_EQ(found[i], expected[i]) << file << ", record " << i;
        }
        compared += expected.size();
    }
}

void write_random_records(OTF2_EvtWriter* writer, size_t count, Random& random) {
    const RecordKinds kinds = record_kinds();
    OTF2_AttributeList* list = OTF2_AttributeList_New();
    uint64_t time = 1;
    for (size_t i = 0; i < count; ++i) {
        // Forty attributes make a record whose length does not fit into a byte.
        const uint64_t attributes = random() % 50 == 0 ? 40 : random() % 3;
        for (uint32_t id = 0; id < attributes; ++id) {
            const auto type = static_cast<OTF2_Type>(1 + random() % OTF2_TYPE_LOCATION_GROUP);
            OTF2_AttributeList_AddAttribute(list, id * 100, type, {.uint64 = any_number(random)});
        }
        time += lowest(random() % 5, random());
        const RecordKind& kind = kinds.at(static_cast<uint8_t>(kinds.begin()->first + random() % kinds.size()));
        EXPECT_EQ(kind.write(writer, list, time, random), OTF2_SUCCESS);
    }
    OTF2_AttributeList_Delete(list);
}

TEST(Otf2Records, GeneratedFilesReadAsInTheLibrary) {
    for (const uint64_t seed : {1U, 2U, 3U}) {
        Random random(seed);
        ForeignArchive archive(3, {});
        write_random_records(archive.events(0), 0, random);
        write_random_records(archive.events(1), 10, random);
        write_random_records(archive.events(2), 15'000, random);
        size_t compared = 0;
        compare_readers(archive.close(), compared);
        EXPECT_EQ(compared, 15'010U) << "seed " << seed;
        EXPECT_GT(fs::file_size(archive.file("other/2.evt")), 2 * OTF2_CHUNK_SIZE_MIN);
    }
}

TEST(Otf2Records, OutsideTracesReadAsInTheLibrary) {
    const char* shared = std::getenv("TEST_SHARED");
    if (shared == nullptr || !fs::exists(shared)) GTEST_SKIP() << "the outside data in ../shared is absent";
    size_t compared = 0;
    for (const fs::path& file : fs::recursive_directory_iterator(fs::path(shared) / "data")) {
        if (file.extension() == ".otf2" && is_regular_file(file)) compare_readers(file, compared);
    }
    EXPECT_GT(compared, 0U);
}

}  // namespace
}  // namespace commtrail::otf2
