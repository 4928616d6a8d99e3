#include <gtest/gtest.h>
#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <random>

#include "output/base/error.hpp"
#include "output/convert/open_trace.hpp"
#include "output/otf2/foreign_regions.hpp"
#include "output/otf2/reader.hpp"
#include "output/stream/ordered.hpp"
#include "tests/unit/foreign_archive.hpp"

namespace commtrail {
namespace {

using Words = std::vector<std::string>;

std::vector<Event> events_of(Trace& trace, uint32_t location = 0) {
    std::vector<Event> all;
    for_each_event(trace, LocationId{location}, [&](const Event& event) { all.push_back(event); });
    return all;
}

/// `10 +main`, `20 -main`, and `30 -main?` if unfinished.
Words regions_of(Trace& trace) {
    Words words;
    for (const Event& event : events_of(trace)) {
        const std::string time = std::to_string(event.time.value);
        if (const auto* enter = std::get_if<event::Enter>(&event.body)) {
            words.push_back(time + " +" + trace.definitions().regions[enter->region].name);
        } else if (const auto* leave = std::get_if<event::Leave>(&event.body)) {
            words.push_back(time + " -" + trace.definitions().regions[leave->region].name +
                            (leave->unfinished ? "?" : ""));
        }
    }
    return words;
}

bool has_flaw(const Trace& trace, std::string_view words) {
    const Words flaws = trace.flaws();
    return std::any_of(flaws.begin(), flaws.end(),
                       [&](const std::string& flaw) { return flaw.find(words) != flaw.npos; });
}

TEST(Otf2Reader, ReadsCountersOnLocationsOfTheirOwn) {
    ForeignArchive archive(2, {"MPI_Barrier"});
    const uint32_t watts = archive.string("watts");
    const OTF2_Type type = OTF2_TYPE_UINT64;
    const OTF2_MetricMemberRef member = 0;
    OTF2_GlobalDefWriter_WriteMetricMember(archive.global(), member, watts, watts, OTF2_METRIC_TYPE_OTHER,
                                           OTF2_METRIC_ABSOLUTE_POINT, type, OTF2_BASE_DECIMAL, 0, watts);
    OTF2_GlobalDefWriter_WriteMetricClass(archive.global(), 0, 1, &member, OTF2_METRIC_ASYNCHRONOUS,
                                          OTF2_RECORDER_KIND_ABSTRACT);
    // The first belongs to rank 1, and the second to no process.
    for (const uint32_t group : {1, 9}) {
        const OTF2_MetricValue value{.unsigned_int = 90 + group};
        OTF2_GlobalDefWriter_WriteLocation(archive.global(), 10 + group, watts, OTF2_LOCATION_TYPE_METRIC, 1, group);
        OTF2_EvtWriter_Metric(archive.events(10 + group), nullptr, 5, 0, 1, &type, &value);
    }
    for (const uint32_t rank : {0, 1})
        OTF2_EvtWriter_MeasurementOnOff(archive.events(rank), nullptr, 1, OTF2_MEASUREMENT_ON);
    const auto trace = open_trace(archive.close());
    const Definitions& all = trace->definitions();
    Words found;
    OrderedEvents(*trace).for_each([&](LocationId at, const Event& event) {
        if (const auto* counter = std::get_if<event::Counter>(&event.body))
            found.push_back(fmt::format("{} {} {}", raw(all.locations[at].rank), all.name(counter->name),
                                        static_cast<int>(counter->value)));
    });
    std::sort(found.begin(), found.end());
    EXPECT_EQ(found, (Words{"0 watts 99", "1 watts 91"}));
    EXPECT_EQ(all.processes.size(), 2U);
}

/// Empty if all of the trace can be read.
std::string error_in_reading(const std::filesystem::path& anchor) {
    try {
        OrderedEvents(*open_trace(anchor)).for_each([](LocationId, const Event&) {});
        return "";
    } catch (const Error& error) {
        return error.what();
    }
}

/// Call i is region 0 from time 10 i + 10 to 10 i + 15, with a send of i bytes to rank 0.
void write_sends(OTF2_EvtWriter* events, uint64_t calls) {
    for (uint64_t call = 0; call < calls; ++call) {
        OTF2_EvtWriter_Enter(events, nullptr, 10 * call + 10, 0);
        OTF2_EvtWriter_MpiSend(events, nullptr, 10 * call + 12, 0, 0, 7, call);
        OTF2_EvtWriter_Leave(events, nullptr, 10 * call + 15, 0);
    }
}

TEST(Otf2Reader, ReadsNumbersOfEveryWidthAcrossChunksAndPassesOverWhatItDoesNotNeed) {
    ForeignArchive archive(1, {"MPI_Isend"});
    OTF2_EvtWriter* writer = archive.events(0);
    OTF2_AttributeList* attributes = OTF2_AttributeList_New();
    std::mt19937_64 random(1);
    std::vector<uint64_t> numbers(30'000);
    uint64_t time = 1;
    for (uint64_t& number : numbers) {
        number = random() % 50 == 0 ? UINT64_MAX : random() >> random() % 64 | 1;
        // A list of over 254 bytes has its length in a longer form.
        for (uint32_t left = random() % 100 == 0 ? 80 : random() % 3; left > 0; --left) {
            OTF2_AttributeList_AddAttribute(attributes, left, static_cast<OTF2_Type>(1 + random() % 25),
                                            {.uint64 = random()});
        }
        OTF2_EvtWriter_MpiIsend(writer, attributes, time += random() % 2, 0, 0, number & INT32_MAX, number, number);
        OTF2_EvtWriter_MpiRequestTest(writer, nullptr, time, number);
        OTF2_EvtWriter_BufferFlush(writer, nullptr, time, number);
        OTF2_EvtWriter_MpiIsendComplete(writer, nullptr, time, number);
    }
    OTF2_AttributeList_Delete(attributes);
    const auto trace = open_trace(archive.close());
    ASSERT_GT(file_size(archive.file("other/0.evt")), 4 * OTF2_CHUNK_SIZE_MIN);

    const std::vector<Event> events = events_of(*trace);
    ASSERT_EQ(events.size(), 2 * numbers.size());
    for (size_t i = 0; i < numbers.size(); ++i) {
        const auto& send = std::get<event::Send>(events[2 * i].body);
        ASSERT_EQ(send.bytes.value, numbers[i]);
        ASSERT_EQ(raw(send.tag), numbers[i] & INT32_MAX);
        ASSERT_EQ(raw(std::get<event::SendComplete>(events[2 * i + 1].body).request), numbers[i]);
    }
    EXPECT_EQ(events.back().time.value, time);
    EXPECT_EQ(trace->definitions().timeline.end.value, time);
    EXPECT_EQ(trace->flaws(), Words{});
}

TEST(Otf2Reader, AppliesMappingTablesAndClockOffsets) {
    for (const OTF2_IdMapMode mode : {OTF2_ID_MAP_DENSE, OTF2_ID_MAP_SPARSE}) {
        ForeignArchive archive(1, {"a", "b", "c"});
        OTF2_IdMap* map = OTF2_IdMap_Create(mode, 1);
        const uint32_t local = mode == OTF2_ID_MAP_DENSE ? 0 : 4'000'000'000;
        OTF2_IdMap_AddIdPair(map, local, 2);
        OTF2_DefWriter_WriteMappingTable(archive.local(0), OTF2_MAPPING_REGION, map);
        OTF2_IdMap_Free(map);
        OTF2_DefWriter_WriteClockOffset(archive.local(0), 1000, -100, 0);
        OTF2_DefWriter_WriteClockOffset(archive.local(0), 2000, 0, 0);
        OTF2_DefWriter_WriteClockOffset(archive.local(0), 3000, -10, 0);
        OTF2_EvtWriter_Enter(archive.events(0), nullptr, 500, local);
        OTF2_EvtWriter_Enter(archive.events(0), nullptr, 1500, 1);
        OTF2_EvtWriter_Leave(archive.events(0), nullptr, 2500, 1);
        OTF2_EvtWriter_Leave(archive.events(0), nullptr, 4000, local);
        EXPECT_EQ(regions_of(*open_trace(archive.close())), (Words{"350 +c", "1450 +b", "2495 -b", "3980 -c"}));
    }
}

TEST(Otf2Reader, TakesSitesFromCallingContexts) {
    ForeignArchive archive(1, {"MPI_Send"});
    const uint32_t file = archive.string("solver.c");
    for (const auto& [region, name] : {std::pair(10U, "main"), std::pair(11U, "solve")}) {
        const uint32_t text = archive.string(name);
        OTF2_GlobalDefWriter_WriteRegion(archive.global(), region, text, text, text, OTF2_REGION_ROLE_FUNCTION,
                                         OTF2_PARADIGM_SAMPLING, 0, file, 0, 0);
        OTF2_GlobalDefWriter_WriteSourceCodeLocation(archive.global(), region - 10, file, region * 8);
    }
    OTF2_GlobalDefWriter_WriteCallingContext(archive.global(), 0, 10, 0, OTF2_UNDEFINED_CALLING_CONTEXT);
    OTF2_GlobalDefWriter_WriteCallingContext(archive.global(), 1, 11, 1, 0);
    OTF2_GlobalDefWriter_WriteCallingContext(archive.global(), 2, 0, OTF2_UNDEFINED_SOURCE_CODE_LOCATION, 1);
    OTF2_EvtWriter_CallingContextEnter(archive.events(0), nullptr, 10, 2, 3);
    OTF2_EvtWriter_CallingContextLeave(archive.events(0), nullptr, 20, 2);
    const auto trace = open_trace(archive.close());

    EXPECT_EQ(regions_of(*trace), (Words{"10 +MPI_Send", "20 -MPI_Send"}));
    const Definitions& definitions = trace->definitions();
    const Site& site = definitions.sites[std::get<event::Enter>(events_of(*trace)[0].body).site];
    EXPECT_EQ(std::tuple(site.function, site.file, site.line), std::tuple("solve", "solver.c", 88));
    EXPECT_EQ(definitions.sites[site.caller].function, "main");
    EXPECT_EQ(definitions.regions.size(), 1);
    EXPECT_TRUE(definitions.has_call_paths);
}

TEST(Otf2Reader, MovesWhatACallStartsToItsEnterAndWhatItCompletesToItsLeave) {
    ForeignArchive archive(1, {"MPI_Sendrecv"});
    OTF2_EvtWriter_Enter(archive.events(0), nullptr, 10, 0);
    OTF2_EvtWriter_MpiSend(archive.events(0), nullptr, 11, 0, 0, 0, 8);
    OTF2_EvtWriter_MpiRecv(archive.events(0), nullptr, 19, 0, 0, 0, 8);
    OTF2_EvtWriter_Leave(archive.events(0), nullptr, 20, 0);
    const auto trace = open_trace(archive.close());
    std::vector<Event> batch;
    trace->events(LocationId{0})->read(batch, 1);
    ASSERT_EQ(batch.size(), 4);
    EXPECT_EQ(batch[1].time.value, 10);
    EXPECT_EQ(batch[2].time.value, 20);
}

template <typename Body>
std::vector<Body> all_of_kind(Trace& trace) {
    std::vector<Body> bodies;
    for (const Event& event : events_of(trace)) {
        if (const auto* body = std::get_if<Body>(&event.body)) bodies.push_back(*body);
    }
    return bodies;
}

TEST(Otf2Reader, KnowsAnotherToolsNeighbourhoodCollectivesByTheirFunction) {
    ForeignArchive archive(1, {"MPI_Neighbor_alltoall", "MPI_Ineighbor_alltoall", "MPI_Alltoall", "MPI_Wait"});
    OTF2_EvtWriter* events = archive.events(0);
    for (uint32_t call = 0; call < 4; ++call) {
        OTF2_EvtWriter_Enter(events, nullptr, call + 1, call);
        if (call % 2 == 0)
            OTF2_EvtWriter_MpiCollectiveEnd(events, nullptr, call + 1, OTF2_COLLECTIVE_OP_ALLTOALL, 0,
                                            OTF2_COLLECTIVE_ROOT_NONE, 8, 8);
        if (call == 1) OTF2_EvtWriter_NonBlockingCollectiveRequest(events, nullptr, call + 1, 5);
        if (call == 3)
            OTF2_EvtWriter_NonBlockingCollectiveComplete(events, nullptr, call + 1, OTF2_COLLECTIVE_OP_ALLTOALL, 0,
                                                         OTF2_COLLECTIVE_ROOT_NONE, 8, 8, 5);
        OTF2_EvtWriter_Leave(events, nullptr, call + 1, call);
    }
    std::vector<bool> marks;
    for (const auto& end : all_of_kind<event::CollectiveEnd>(*open_trace(archive.close())))
        marks.push_back(end.neighbourhood);
    EXPECT_EQ(marks, (std::vector{true, false, true}));
}

TEST(Otf2Reader, TakesEachLockOnceAndTargetsThatAreWorldRanks) {
    ForeignArchive archive(2, {});
    const uint32_t name = archive.string("reversed");
    const uint64_t members[] = {1, 0};
    OTF2_GlobalDefWriter_WriteGroup(archive.global(), 2, name, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI,
                                    OTF2_GROUP_FLAG_GLOBAL_MEMBERS, 2, members);
    OTF2_GlobalDefWriter_WriteComm(archive.global(), 1, name, 2, 0, 0);
    OTF2_GlobalDefWriter_WriteRmaWin(archive.global(), 0, name, 1, 0);
    for (const uint32_t rank : {0, 1}) {
        OTF2_EvtWriter* events = archive.events(rank);
        for (const uint64_t time : {1, 2}) {
            if (time == 1) OTF2_EvtWriter_RmaRequestLock(events, nullptr, time, 0, 1, 0, OTF2_LOCK_SHARED);
            OTF2_EvtWriter_RmaAcquireLock(events, nullptr, time, 0, 1, 0, OTF2_LOCK_SHARED);
            OTF2_EvtWriter_RmaPut(events, nullptr, time, 0, 1, 8, 0);
            OTF2_EvtWriter_RmaReleaseLock(events, nullptr, time, 0, 1, 0);
        }
    }
    const std::unique_ptr<Trace> trace = open_trace(archive.close());
    EXPECT_EQ(all_of_kind<event::RmaLock>(*trace).size(), 2);
    EXPECT_EQ(all_of_kind<event::RmaTransfer>(*trace).at(0).target, Rank{0});
}

TEST(Otf2Reader, EndsAFileTransferThatIsCancelledOrHasNoSize) {
    ForeignArchive archive(1, {});
    const uint32_t name = archive.string("data");
    OTF2_GlobalDefWriter_WriteIoRegularFile(archive.global(), 0, name, 0);
    OTF2_GlobalDefWriter_WriteIoHandle(archive.global(), 0, name, 0, 0, 0, 0, OTF2_UNDEFINED_IO_HANDLE);
    OTF2_EvtWriter_IoOperationCancelled(archive.events(0), nullptr, 1, 0, 7);
    OTF2_EvtWriter_IoOperationComplete(archive.events(0), nullptr, 2, 0, OTF2_UNDEFINED_UINT64, 8);
    std::vector<std::pair<uint64_t, uint64_t>> ends;
    for (const auto& end : all_of_kind<event::IoComplete>(*open_trace(archive.close())))
        ends.emplace_back(end.id, end.bytes.value);
    EXPECT_EQ(ends, (decltype(ends){{7, 0}, {8, 0}}));
}

TEST(Otf2Reader, DoesNotTakeAnIntercommunicatorWithSelfForOneOfItsGroups) {
    ForeignArchive archive(1, {});
    const uint32_t name = archive.string("bridge");
    OTF2_GlobalDefWriter_WriteGroup(archive.global(), 2, name, OTF2_GROUP_TYPE_COMM_SELF, OTF2_PARADIGM_MPI, 0, 0,
                                    nullptr);
    OTF2_GlobalDefWriter_WriteInterComm(archive.global(), 1, name, 1, 2, 0, 0);
    OTF2_EvtWriter_MpiSend(archive.events(0), nullptr, 1, 0, 1, 7, 8);
    const std::unique_ptr<Trace> trace = open_trace(archive.close());
    EXPECT_EQ(all_of_kind<event::Send>(*trace).size(), 0);
    EXPECT_TRUE(has_flaw(*trace, "not defined"));
}

TEST(Otf2Reader, RepairsAndNamesFlaws) {
    ForeignArchive archive(1, {"outer", "inner", "last"});
    OTF2_GlobalDefWriter_WriteString(archive.global(), archive.string("once"), "twice");
    OTF2_EvtWriter* events = archive.events(0);
    OTF2_EvtWriter_Enter(events, nullptr, 10, 0);
    OTF2_EvtWriter_Enter(events, nullptr, 20, 1);
    OTF2_EvtWriter_Leave(events, nullptr, 30, 0);
    OTF2_EvtWriter_Leave(events, nullptr, 40, 1);
    OTF2_EvtWriter_Enter(events, nullptr, 50, 2);
    OTF2_EvtWriter_Enter(events, nullptr, 60, 99);
    OTF2_EvtWriter_MpiSend(events, nullptr, 70, 0, 99, 0, 8);
    OTF2_EvtWriter_MpiSend(events, nullptr, 70, 99, 0, 0, 8);
    const auto trace = open_trace(archive.close());

    EXPECT_EQ(regions_of(*trace), (Words{"10 +outer", "20 +inner", "30 -inner", "30 -outer", "50 +last", "70 -last?"}));
    EXPECT_EQ(events_of(*trace).size(), 6);
    for (const char* flaw : {"On rank 0, regions do not nest", "never left", "not defined", "duplicate", "no MPI"}) {
        EXPECT_TRUE(has_flaw(*trace, flaw)) << flaw;
    }
}

TEST(Otf2Reader, ReadsAFileThatIsCutAnywhereAsFarAsItGoes) {
    ForeignArchive archive(1, {"MPI_Send"});
    write_sends(archive.events(0), 7000);
    const auto anchor = archive.close();
    const auto file = archive.file("other/0.evt");
    size_t before = 7000;
    for (const uint64_t from : {file_size(file) - 2, OTF2_CHUNK_SIZE_MIN + 40, uint64_t{80}}) {
        for (uint64_t less = 0; less <= 80; ++less) {
            resize_file(file, from - less);
            const auto trace = open_trace(anchor);
            size_t sends = 0;
            int depth = 0;
            for (const Event& event : events_of(*trace)) {
                if (const auto* send = std::get_if<event::Send>(&event.body)) {
                    ASSERT_EQ(send->bytes.value, sends++);
                }
                depth += int{std::holds_alternative<event::Enter>(event.body)} -
                         int{std::holds_alternative<event::Leave>(event.body)};
            }
            ASSERT_EQ(depth, 0);
            ASSERT_LE(sends, before);
            ASSERT_TRUE(less == 0 || sends + 1 >= before);
            ASSERT_TRUE(has_flaw(*trace, file.string() + " is cut short"));
            before = sends;
        }
    }
    EXPECT_EQ(before, 0);
}

TEST(Otf2Reader, NamesTheFileThatIsMissingOrDamaged) {
    for (const char* name : {"other.otf2", "other.def", "other/0.evt", "other/0.def"}) {
        ForeignArchive archive(1, {"MPI_Send"});
        write_sends(archive.events(0), 100);
        archive.local(0);
        const auto anchor = archive.close();
        const std::string file = archive.file(name);
        ASSERT_EQ(error_in_reading(anchor), "");
        std::ofstream(file) << "This is a letter, and no part of a trace.\n";
        EXPECT_NE(error_in_reading(anchor).find(file), file.npos) << name;
        if (file.ends_with("0.def")) continue;
        std::filesystem::remove(file);
        EXPECT_NE(error_in_reading(anchor).find(file), file.npos) << name;
    }
}

TEST(Otf2Reader, NoticesAHoleOfZeros) {
    ForeignArchive archive(1, {"MPI_Send"});
    write_sends(archive.events(0), 7000);
    const auto anchor = archive.close();
    std::fstream(archive.file("other/0.evt")).seekp(4096) << std::string(4096, '\0');
    EXPECT_NE(error_in_reading(anchor).find("0.evt is damaged"), std::string::npos);
}

TEST(Otf2Reader, AnswersChangedBytesWithEventsInOrderOrAnErrorThatNamesAFile) {
    ForeignArchive archive(1, {"MPI_Send"});
    write_sends(archive.events(0), 20);
    const auto anchor = archive.close();
    std::mt19937 random(1);
    int errors = 0;
    for (int round = 0; round < 1000; ++round) {
        const auto path = archive.file(round % 4 == 0 ? "other.def" : "other/0.evt");
        const auto place = static_cast<std::streamoff>(random() % file_size(path));
        const auto original = static_cast<char>(std::ifstream(path).seekg(place).get());
        std::fstream(path).seekp(place) << static_cast<char>(random() % (round % 3 == 0 ? 256 : 90));
        try {
            const auto trace = open_trace(anchor);
            const auto events = trace->definitions().locations.empty() ? std::vector<Event>() : events_of(*trace);
            ASSERT_TRUE(std::is_sorted(events.begin(), events.end(), [](auto& a, auto& b) { return a.time < b.time; }));
        } catch (const Error& error) {
            ++errors;
            ASSERT_NE(std::string(error.what()).find(archive.file("other")), std::string::npos) << error.what();
        }
        std::fstream(path).seekp(place) << original;
    }
    EXPECT_GT(errors, 100);
}

TEST(Otf2Reader, HoldsNoDescriptorForALocation) {
    constexpr uint32_t ranks = 200;
    ForeignArchive archive(ranks, {"MPI_Send"});
    for (uint32_t rank = 0; rank < ranks; ++rank) {
        write_sends(archive.events(rank), 100);
        archive.end_events(rank);
    }
    const auto anchor = archive.close();
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    const rlimit low{32, limit.rlim_max};
    ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &low), 0);
    EXPECT_EQ(error_in_reading(anchor), "");
    setrlimit(RLIMIT_NOFILE, &limit);
}

TEST(Otf2Reader, KnowsMpiFunctionsByName) {
    const auto known = [](std::string_view name) {
        const Region region = otf2::region_named(name);
        return std::pair(region.name, region.role);
    };
    using Known = std::pair<std::string, Role>;
    EXPECT_EQ(known("mpi_isend_"), Known("MPI_Isend", Role::point_to_point));
    EXPECT_EQ(known("MPI_Iallgatherv"), Known("MPI_Iallgatherv", Role::all_to_all));
    EXPECT_EQ(known("MPI_Reduce"), Known("MPI_Reduce", Role::all_to_one));
    EXPECT_EQ(known("MPI_Get"), Known("MPI_Get", Role::rma));
    EXPECT_EQ(known("MPI_Get_count"), Known("MPI_Get_count", Role::function));
    EXPECT_EQ(known("mpi_helper"), Known("mpi_helper", Role::user));
}

}  // namespace
}  // namespace commtrail
