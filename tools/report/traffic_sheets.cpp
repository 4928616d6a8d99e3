// Communicators, windows and files; the communication matrix; message sizes.
#include "output/model/definition_labels.hpp"
#include "tools/report/report.hpp"

namespace commtrail::report {

using namespace analysis;

namespace {

template <typename Id>
struct Used : Usage {
    Id id = Id::none;
    Spread spread;
};

/// All `count` objects of one kind, used or not.
template <typename Id>
std::vector<Used<Id>> usage_of(const Analysis& analysis, Traffic::Object object, size_t count) {
    std::vector<const Traffic::ObjectUsage*> parts;
    for (const Traffic::ObjectUsage& part : analysis.traffic.objects) {
        if (part.object == object && part.id < count) parts.push_back(&part);
    }
    std::sort(parts.begin(), parts.end(), [](auto* a, auto* b) { return a->location < b->location; });
    std::vector<Used<Id>> all(count);
    for (size_t id = 0; id < count; ++id) all[id].id = static_cast<Id>(id);
    for (const Traffic::ObjectUsage* part : parts) {
        all[part->id] += *part;
        all[part->id].spread.add(analysis.rank(part->location), part->time);
    }
    return costliest_first(std::move(all), &Usage::time);
}

template <typename Id>
Sheet with_usage(SheetOf<Used<Id>>& sheet, const Report& report) {
    constexpr bool is_file = std::is_same_v<Id, FileId>;
    sheet.column("calls", "Calls", &Usage::calls)
        .column("seconds", "Time", &Usage::time)
        .column("waiting_seconds", is_file ? "" : "Waiting", &Usage::waiting)
        .column(is_file ? "bytes_written" : "bytes_sent", is_file ? "Written" : "Sent", &Usage::sent)
        .column(is_file ? "bytes_read" : "bytes_received", is_file ? "Read" : "Received", &Usage::received);
    add_spread_columns(sheet, report.clock, [](const Used<Id>& used) { return used.spread.times().size(); });
    return sheet.done();
}

std::string uuid_label(const Uuid& uuid) { return uuid.is_nil() ? "" : uuid.text(); }

Sheet communicators_sheet(const Report& report) {
    const Analysis& analysis = report.analysis;
    const Definitions& defined = analysis.definitions;
    using Comm = const Used<CommId>&;
    const auto size = [&](Comm used) {
        const Communicator& comm = defined.comms[used.id];
        if (comm.is_self()) return uint64_t{1};
        const int32_t others = comm.is_inter() ? defined.groups[comm.other].size() : 0;
        return static_cast<uint64_t>(defined.groups[comm.group].size()) + static_cast<uint64_t>(others);
    };
    const auto members = [&](Comm used) {
        if (defined.comms[used.id].is_self()) return std::string();
        std::vector<WorldRank> ranks = defined.members(used.id, WorldRank::none);
        std::sort(ranks.begin(), ranks.end());
        return ranks_label(ranks);
    };
    SheetOf sheet(report.clock, "communicators", "Communicators",
                  usage_of<CommId>(analysis, Traffic::Object::comm, defined.comms.size()));
    sheet.column("id", "", &Used<CommId>::id)
        .column("name", "Communicator", [&](Comm used) { return comm_label(defined, used.id); })
        .column("uuid", "", [&](Comm used) { return uuid_label(defined.comms[used.id].uuid); })
        .column("parent", "", [&](Comm used) { return defined.comms[used.id].parent; })
        .column("size", "Size", size)
        .column("members", "", members)
        .column("creator", "", [&](Comm used) { return region_name(analysis, defined.comms[used.id].creator); })
        .column("site", "", [&](Comm used) { return place_label(defined, defined.comms[used.id].site); });
    return with_usage(sheet, report);
}

Sheet windows_sheet(const Report& report) {
    const Definitions& defined = report.analysis.definitions;
    using Win = const Used<WindowId>&;
    SheetOf sheet(report.clock, "windows", "RMA windows",
                  usage_of<WindowId>(report.analysis, Traffic::Object::window, defined.windows.size()));
    sheet.column("name", "Window", [&](Win used) { return window_label(defined, used.id); })
        .column("uuid", "", [&](Win used) { return uuid_label(defined.windows[used.id].uuid); })
        .column("communicator", "", [&](Win used) { return defined.windows[used.id].comm; })
        .column("site", "Made at", [&](Win used) { return place_label(defined, defined.windows[used.id].site); });
    return with_usage(sheet, report);
}

Sheet files_sheet(const Report& report) {
    const Definitions& defined = report.analysis.definitions;
    SheetOf sheet(report.clock, "files", "Files",
                  usage_of<FileId>(report.analysis, Traffic::Object::file, defined.files.size()));
    sheet.column("path", "File", [&](const Used<FileId>& used) { return defined.name(defined.files[used.id].path); });
    return with_usage(sheet, report);
}

Sheet matrix_sheet(const Report& report, const char* key, const char* title, const char* counted,
                   const Matrix& matrix) {
    using Pair = Matrix::Pair;
    const auto pair_at = [ranked = std::make_shared<RankedPairs>(matrix)](size_t row) -> const Pair& {
        return (*ranked)[row];
    };
    return SheetOf<Pair>(report.clock, key, title, matrix.pairs(), pair_at)
        .column("from", "From", &Pair::from)
        .column("to", "To", &Pair::to)
        .column("count", counted, &Pair::messages)
        .column("bytes", "Bytes", &Pair::bytes)
        .done();
}

Sheet sizes_sheet(const Report& report) {
    struct SizeClass : Flow {
        Bytes least, most;
    };
    std::vector<SizeClass> classes;
    Bytes least;
    Bytes most;
    for (const Flow& flow : report.analysis.traffic.sizes) {
        if (flow.messages > 0) classes.push_back({flow, least, most});
        least = most + Bytes{1};
        most += least;
    }
    return SheetOf(report.clock, "message_sizes", "Message sizes", costliest_first(classes, &SizeClass::messages))
        .column("min_bytes", "From", &SizeClass::least)
        .column("below_bytes", "Below", [](const SizeClass& size) { return std::max(size.most, size.most + Bytes{1}); })
        .column("count", "Messages", &SizeClass::messages)
        .column("bytes", "Bytes", &SizeClass::bytes)
        .done();
}

}  // namespace

void add_traffic_sheets(Report& report) {
    const Traffic& traffic = report.analysis.traffic;
    report.sheets.push_back(communicators_sheet(report));
    report.sheets.push_back(matrix_sheet(report, "matrix", "Messages between ranks", "Messages", traffic.messages));
    report.sheets.push_back(sizes_sheet(report));
    report.sheets.push_back(windows_sheet(report));
    report.sheets.push_back(matrix_sheet(report, "rma_matrix", "RMA between ranks", "Operations", traffic.one_sided));
    report.sheets.push_back(files_sheet(report));
}

}  // namespace commtrail::report
