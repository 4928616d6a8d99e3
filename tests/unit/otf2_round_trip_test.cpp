// Every kind of event and definition survives being written and read.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>

#include "output/convert/open_trace.hpp"
#include "output/model/arguments.hpp"
#include "output/otf2/writer.hpp"
#include "tests/unit/foreign_archive.hpp"
#include "tests/unit/memory_trace.hpp"

namespace commtrail {
namespace {

using namespace event;

struct AnyField {
    template <typename Field>
    operator Field() const;
};

template <typename Body, typename... Fields>
constexpr size_t field_count() {
    if constexpr (requires { Body{Fields{}..., AnyField{}}; }) return field_count<Body, Fields..., AnyField>();
    return sizeof...(Fields);
}

/// Finds the fields itself, so that one that is added to an event is tested too.
template <typename Body, typename Visit>
void for_each_field(Body& body, Visit visit) {
#define WITH_FIELDS(count, ...)                                    \
    if constexpr (field_count<Body>() == (count)) {                \
        auto& [__VA_ARGS__] = body;                                \
        [&](auto&... field) { (visit(field), ...); }(__VA_ARGS__); \
    }
    WITH_FIELDS(1, a)
    WITH_FIELDS(2, a, b)
    WITH_FIELDS(3, a, b, c)
    WITH_FIELDS(4, a, b, c, d)
    WITH_FIELDS(5, a, b, c, d, e)
    WITH_FIELDS(6, a, b, c, d, e, f)
    WITH_FIELDS(7, a, b, c, d, e, f, g)
    WITH_FIELDS(8, a, b, c, d, e, f, g, h)
    WITH_FIELDS(9, a, b, c, d, e, f, g, h, i)
    WITH_FIELDS(10, a, b, c, d, e, f, g, h, i, j)
    static_assert(field_count<Body>() <= 10);
}

/// Names are spelt out, because their ids need not last.
template <typename Row>
std::string spelt(const Definitions& definitions, Row row) {
    std::string text;
    for_each_field(row, [&]<typename Field>(const Field& field) {
        if constexpr (std::is_same_v<Field, NameId>) {
            text += definitions.name(field);
        } else if constexpr (std::is_same_v<Field, Uuid>) {
            text += field.text();
        } else if constexpr (std::is_enum_v<Field>) {
            text += std::to_string(raw(field));
        } else if constexpr (requires { field.value; }) {
            text += std::to_string(field.value);
        } else if constexpr (std::is_same_v<Field, std::vector<NameId>>) {
            for (const NameId name : field) text += std::string(definitions.name(name)) + ",";
        } else {
            text += fmt::format("{}", field);
        }
        text += '|';
    });
    return text;
}

std::vector<std::string> spelt(Trace& trace) {
    const Definitions& all = trace.definitions();
    std::vector<std::string> lines = sentences_of(all.gaps);
    for (const Gap& gap : all.gaps) lines.push_back(kind_and_ranks_texts(gap).front());
    all.locations.for_each([&](LocationId id, const Location& location) {
        lines.push_back(fmt::format("thread {} of {}", location.thread, raw(location.rank)));
        for_each_event(trace, id, [&](const Event& event) {
            const std::string fields = std::visit([&](auto body) { return spelt(all, body); }, event.body);
            lines.push_back(fmt::format("event {} at {}: {}", event.body.index(), event.time.value, fields));
        });
    });
    const auto add = [&](const auto& rows) {
        for (const auto& row : rows) lines.push_back(spelt(all, row));
    };
    add(all.regions), add(all.sites), add(all.processes), add(all.comms), add(all.windows), add(all.files);
    lines.push_back(spelt(all, all.timeline) + std::to_string(all.has_call_paths));
    for (const Group& group : all.groups) lines.push_back(std::to_string(group.hash()));
    for (const auto& [tag, name] : all.tag_names) lines.push_back(fmt::format("{} {}", raw(tag), all.name(name)));
    for (const auto& [comm, grid] : all.topologies) {
        lines.push_back(std::to_string(raw(comm)) + testing::PrintToString(std::pair(grid.sizes, grid.periodic)));
    }
    return lines;
}

/// Four ranks of two threads. Each table has at least two rows, and each communicator at least two peers.
class RandomTrace : public MemoryTrace {
public:
    explicit RandomTrace(unsigned seed) : MemoryTrace(4, 2), random_(seed) {
        define();
        for (size_t location = 0; location < defined.locations.size(); ++location) {
            uint64_t time = defined.timeline.begin.value;
            if (location % 2 == 0) add(location, time, ProgramBegin{});
            for (int call = 0; call < 10; ++call) {
                const Enter entered = make<Enter>();
                add(location, time += random_() % 3, entered);
                add_each_kind(location, time, entered.region, Event::Body{});
                add(location, time += number() >> 16, Leave{entered.region, random_() % 2 == 0});
            }
        }
    }

private:
    static constexpr RegionId fetch_and_op{0};

    uint64_t number() { return random_() >> random_() % 64; }
    std::string text() { return fmt::format(" a name, {} \"<\xc3\xa9\n", number()); }

    void define() {
        defined.timeline = {number() + 1, {number() >> 8}, {}, number() >> 1};
        defined.has_call_paths = random_() % 2 == 0;
        defined.gaps = {{GapKind::paused, {WorldRank{0}}, text()}, {GapKind::note, {}, text()}};
        defined.tag_names = {{Tag{0}, name(text())}, {Tag{INT32_MAX}, name(text())}};
        defined.regions.add({"MPI_Fetch_and_op", Role::atomic});
        for (uint8_t role = 0; role <= raw(Role::file_metadata); ++role) defined.regions.add({text(), Role{role}});
        defined.sites.add({.function = text(), .file = text(), .line = 7});
        defined.sites.add({.caller = SiteId{0}, .file = "libm.so+0x10"});
        for (Process& process : defined.processes)
            process = {name(text()), name(text()), {name(text()), name("")}, number()};
        const GroupId odd = defined.comms[comm("", {3, 1})].group;
        const GroupId even = defined.comms[comm(text(), {0, 2})].group;
        defined.comms.add({Uuid::of_text(text()), odd, even, world, name(text()), RegionId{2}, SiteId{1}});
        defined.comms.add({.name = name("MPI_COMM_SELF")});
        defined.topologies[world] = {{2, 1, 2}, {0, 1, 1}};
        for (uint32_t id = 0; id < 2; ++id) {
            defined.windows.add({Uuid::of_text(text()), CommId{id}, name(text()), RegionId{id}, SiteId{id}});
            defined.files.add({.comm = CommId{id}, .path = name(text())});
        }
    }

    template <typename Field>
    void fill(Field& field) {
        const auto up_to = [&](auto last) {
            if constexpr (std::is_same_v<decltype(last), Field>)
                field = static_cast<Field>(random_() % (raw(last) + 1U));
        };
        if constexpr (std::is_enum_v<Field>) {
            field = static_cast<Field>(random_() % 2);
            up_to(Operation::destroy_handle), up_to(SendMode::ready), up_to(RmaKind::compare_and_swap);
            up_to(Access::read_write), up_to(Whence::end), up_to(Awaited::Kind::request), up_to(CommId{3});
            up_to(ArgumentKind{argument_names.size() - 1}), up_to(Measure::in_gaps);
            up_to(Tag{INT32_MAX}), up_to(RequestId{UINT64_MAX / 2});
        } else if constexpr (std::is_class_v<Field>) {
            field.value = number();
        } else if constexpr (std::is_same_v<Field, bool>) {
            field = random_() % 2 == 0;
        } else {
            field = static_cast<Field>(static_cast<int64_t>(random_() % 2 == 0 ? number() : -number()));
        }
    }

    /// Random, within what events.hpp allows.
    template <typename Body>
    Body make(RegionId call = {}) {
        Body body;
        for_each_field(body, [&](auto& field) { fill(field); });
        const bool often = random_() % 2 == 0;
        if constexpr (std::is_same_v<Body, Enter>) {
            if (often) body = {body.region, random_() % 2 == 0 ? body.site : SiteId::none};
            if (body.polls == 0) body.busy = {};
        } else if constexpr (std::is_same_v<Body, Send>) {
            if (often) body = {body.comm, body.to, body.tag, SendMode::standard, body.bytes};
        } else if constexpr (std::is_same_v<Body, Receive> || std::is_same_v<Body, CollectiveBegin>) {
            if (often) body.request = RequestId::none;
        } else if constexpr (std::is_same_v<Body, ReceivePost>) {
            if (often)
                body = random_() % 2 == 0 ? Body{body.request} : Body{body.request, body.comm, Rank::any, Tag::any};
        } else if constexpr (std::is_same_v<Body, CollectiveEnd>) {
            if (often) body.request = RequestId::none;
            body.root = std::array{body.root, Rank::none, Rank::root_self, Rank::root_this_group}[random_() % 4];
        } else if constexpr (std::is_same_v<Body, Awaited>) {
            if (body.kind != Awaited::Kind::collective) body.operation = {};
            if (body.kind != Awaited::Kind::request) body.request = {};
        } else if constexpr (std::is_same_v<Body, RmaTransfer>) {
            if (body.kind == RmaKind::put) body.received = {};
            if (body.kind == RmaKind::get) body.sent = {};
            if (body.kind == RmaKind::get_accumulate || body.kind == RmaKind::fetch_and_op) {
                body.kind = call == fetch_and_op ? RmaKind::fetch_and_op : RmaKind::get_accumulate;
            }
        } else if constexpr (requires { body.target; }) {
            if (often) body.target = Rank::any;
        } else if constexpr (std::is_same_v<Body, IoBegin>) {
            if (often) body.offset = IoBegin::no_offset;
        }
        return body;
    }

    template <typename... Others>
    void add_each_kind(size_t location, uint64_t time, RegionId call,
                       const std::variant<Enter, Leave, Others...>& /*kinds*/) {
        (add(location, time, make<std::conditional_t<std::is_same_v<Others, ProgramBegin>, Mark, Others>>(call)), ...);
    }

    std::mt19937_64 random_;
};

TEST(Otf2RoundTrip, KeepsEveryKindOfEventAndDefinition) {
    for (unsigned seed = 0; seed < 20; ++seed) {
        RandomTrace original(seed);
        const TemporaryFolder folder;
        otf2::write_archive(original, folder.path() / "trace");
        const auto read = open_trace(folder.path() / "trace");
        const std::vector<std::string> written = spelt(original);
        const std::vector<std::string> found = spelt(*read);
        for (size_t i = 0; i < std::min(written.size(), found.size()); ++i)
            ASSERT_EQ(found[i], written[i]) << "seed " << seed;
        ASSERT_EQ(found.size(), written.size());
        ASSERT_EQ(read->flaws(), std::vector<std::string>{});
    }
}

}  // namespace
}  // namespace commtrail
