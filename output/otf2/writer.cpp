#include "output/otf2/writer.hpp"

#include <fcntl.h>

#include <bit>

#include "output/base/error.hpp"
#include "output/base/file.hpp"
#include "output/otf2/check.hpp"
#include "output/otf2/definition_writer.hpp"
#include "output/otf2/event_writer.hpp"
#include "output/otf2/samples.hpp"

namespace commtrail::otf2 {
namespace {

/// The smallest that OTF2 allows. Larger chunks cost time and memory for each location, in writers and readers alike.
constexpr uint64_t event_chunk = OTF2_CHUNK_SIZE_MIN;

/// One chunk must hold the group of all ranks.
uint64_t definition_chunk(uint32_t ranks) {
    return std::clamp<uint64_t>(std::bit_ceil(uint64_t{ranks} * 10), OTF2_CHUNK_SIZE_MIN, OTF2_CHUNK_SIZE_MAX);
}

// With plain POSIX files, OTF2's collectives only tell it who creates the folder and writes the anchor.
template <typename... Arguments>
OTF2_CallbackCode nothing_to_do(Arguments...) {
    return OTF2_CALLBACK_SUCCESS;
}

template <uint32_t value>
OTF2_CallbackCode answer(void*, OTF2_CollectiveContext*, uint32_t* result) {
    *result = value;
    return OTF2_CALLBACK_SUCCESS;
}

/// The primary broadcasts whether it could create the folder. A helper is made only after it could.
OTF2_CallbackCode hear_success(void*, OTF2_CollectiveContext*, void* data, uint32_t, OTF2_Type type, uint32_t) {
    if (type == OTF2_TYPE_INT64) *static_cast<int64_t*>(data) = OTF2_SUCCESS;
    return OTF2_CALLBACK_SUCCESS;
}

constexpr OTF2_CollectiveCallbacks as_helper{nullptr,       answer<2>,     answer<1>,    nullptr,
                                             nullptr,       nothing_to_do, hear_success, nothing_to_do,
                                             nothing_to_do, nothing_to_do, nothing_to_do};

}  // namespace

struct Writer::State {
    /// A buffer gets one chunk. Refusing it a second makes OTF2 write the first out and start over, so the chunk
    /// stays in the cache.
    static void* lend_chunk(void* data, OTF2_FileType, OTF2_LocationRef, void** lent, uint64_t size) {
        auto& state = *static_cast<State*>(data);
        if (*lent != nullptr) return nullptr;
        if (state.spare_chunks.empty()) {
            const uint64_t largest = std::max(size, definition_chunk(state.numbering.ranks));
            return *lent = state.chunks.emplace_back(new char[largest]).get();
        }
        *lent = state.spare_chunks.back();
        state.spare_chunks.pop_back();
        return *lent;
    }

    static void take_chunk_back(void* data, OTF2_FileType, OTF2_LocationRef, void** lent, bool) {
        if (*lent != nullptr) static_cast<State*>(data)->spare_chunks.push_back(std::exchange(*lent, nullptr));
    }

    static OTF2_FlushType before_flush(void* data, OTF2_FileType, OTF2_LocationRef, void*, bool final) {
        auto& state = *static_cast<State*>(data);
        try {
            state.space.require(state.folder, final ? 4096 : event_chunk);
        } catch (const Error& error) {
            state.out_of_space = error.what();
        }
        return state.out_of_space.empty() || !final ? OTF2_FLUSH : OTF2_NO_FLUSH;
    }

    void require_success() const {
        if (!out_of_space.empty()) throw Error("{}", out_of_space);
        check_unreported(action);
    }

    static constexpr OTF2_MemoryCallbacks memory{lend_chunk, take_chunk_back};
    static constexpr OTF2_FlushCallbacks flushing{before_flush, nullptr};

    const Numbering& numbering;
    File folder;
    std::optional<uint64_t> reserve;
    std::string action;
    SpaceWatch space{reserve};
    std::string out_of_space{};
    std::unique_ptr<CapturedErrors> captured = std::make_unique<CapturedErrors>();
    std::vector<std::unique_ptr<char[]>> chunks{};
    std::vector<void*> spare_chunks{};
    OTF2_Archive* archive = nullptr;
};

Writer::Writer(const std::filesystem::path& folder, Part part, const Numbering& numbering,
               std::optional<uint64_t> reserve) {
    if (part == Part::primary) std::filesystem::create_directories(folder);
    state_ = std::make_unique<State>(
        State{numbering, File(folder, O_RDONLY), reserve, "write the archive in " + folder.string()});
    const std::string& action = state_->action;
    OTF2_Archive* archive =
        check(OTF2_Archive_Open(folder.c_str(), "traces", OTF2_FILEMODE_WRITE, event_chunk,
                                definition_chunk(numbering.ranks), OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE),
              action);
    state_->archive = archive;
    check(OTF2_Archive_SetFlushCallbacks(archive, &State::flushing, state_.get()), action);
    check(OTF2_Archive_SetMemoryCallbacks(archive, &State::memory, state_.get()), action);
    check(part == Part::primary ? OTF2_Archive_SetSerialCollectiveCallbacks(archive)
                                : OTF2_Archive_SetCollectiveCallbacks(archive, &as_helper, nullptr, nullptr, nullptr),
          action);
    check(OTF2_Archive_OpenEvtFiles(archive), action);
    check(OTF2_Archive_OpenDefFiles(archive), action);
}

// After a failed write OTF2 has freed a buffer that closing would free again, so such an archive is left open.
Writer::~Writer() = default;

std::unique_ptr<Writer> Writer::helper() const {
    return std::make_unique<Writer>(state_->folder.path(), Part::helper, state_->numbering, state_->reserve);
}

uint64_t Writer::write_location(const Location& location, const Process& process, EventReader& events,
                                const ClockCorrection& clock) {
    return write_stream(Numbering::location(location), clock, [&](OTF2_EvtWriter* stream) {
        EventWriter writer(stream, state_->numbering, process, state_->action);
        for (std::vector<Event> batch; state_->out_of_space.empty() && events.read(batch, 256);) writer.write(batch);
    });
}

uint64_t Writer::write_samples(WorldRank rank, SampleReader& samples, const ClockCorrection& clock) {
    return write_stream(Numbering::samples(rank), clock, [&](OTF2_EvtWriter* stream) {
        otf2::write_samples(stream, state_->numbering, samples, state_->action);
    });
}

uint64_t Writer::write_stream(OTF2_LocationRef id, const ClockCorrection& clock,
                              const std::function<void(OTF2_EvtWriter*)>& write_records) {
    const std::string& action = state_->action;
    OTF2_EvtWriter* stream = check(OTF2_Archive_GetEvtWriter(state_->archive, id), action);
    write_records(stream);
    uint64_t count = 0;
    check(OTF2_EvtWriter_GetNumberOfEvents(stream, &count), action);
    check(OTF2_Archive_CloseEvtWriter(state_->archive, stream), action);

    OTF2_DefWriter* local = check(OTF2_Archive_GetDefWriter(state_->archive, id), action);
    if (!clock.is_identity()) {
        for (const ClockOffset& at : clock.offsets()) {
            check(OTF2_DefWriter_WriteClockOffset(local, at.local.value, at.offset, 0), action);
        }
    }
    check(OTF2_Archive_CloseDefWriter(state_->archive, local), action);
    state_->require_success();
    return count;
}

void Writer::write_definitions(const Definitions& definitions) {
    const std::string& action = state_->action;
    OTF2_Archive* archive = state_->archive;
    check(OTF2_Archive_SetCreator(archive, "Commtrail " VERSION), action);
    check(OTF2_Archive_SetProperty(archive, version_property, std::to_string(format_version).c_str(), true), action);
    check(OTF2_Archive_SetBoolProperty(archive, "OTF2::MPI_COMMUNICATION_COMPLETE", !lacks_events(definitions.gaps),
                                       true),
          action);
    check(OTF2_Archive_SetBoolProperty(archive, "OTF2::PTHREAD_LOCATION_REUSED", false, true), action);
    OTF2_GlobalDefWriter* global = check(OTF2_Archive_GetGlobalDefWriter(archive), action);
    write_global_definitions(global, definitions, state_->numbering, action);
}

void Writer::close() {
    check(OTF2_Archive_CloseEvtFiles(state_->archive), state_->action);
    check(OTF2_Archive_CloseDefFiles(state_->archive), state_->action);
    check(OTF2_Archive_Close(state_->archive), state_->action);
    state_->require_success();
}

void write_archive(Trace& trace, const std::filesystem::path& folder) {
    Definitions definitions = trace.definitions();
    Vocabulary& vocabulary = definitions.vocabulary;
    definitions.locations.for_each([&](LocationId id, const Location&) {
        for_each_event(trace, id, [&](const Event& event) {
            if (const auto* counter = std::get_if<event::Counter>(&event.body))
                vocabulary.counters.insert(counter->name);
            if (const auto* value = std::get_if<event::Value>(&event.body)) vocabulary.values.insert(value->name);
            const auto* enter = std::get_if<event::Enter>(&event.body);
            if (enter != nullptr && definitions.has_call_paths) vocabulary.calls.emplace(enter->region, enter->site);
        });
    });
    const Numbering numbering(definitions, vocabulary, static_cast<uint32_t>(definitions.processes.size()));
    Writer writer(folder, Writer::Part::primary, numbering);
    uint32_t index = 0;
    for (Location& location : definitions.locations) {
        const Process& process = definitions.processes[location.rank];
        location.events = writer.write_location(location, process, *trace.events(LocationId{index++}));
    }
    for (auto& [rank, count] : definitions.samples) count = writer.write_samples(rank, *trace.samples(rank));
    writer.write_definitions(definitions);
    writer.close();
}

}  // namespace commtrail::otf2
