// The definitions and journals of a job that never ran, at any size.
#pragma once

#include <fmt/format.h>

#include "output/folder/folder.hpp"
#include "output/journal/stream.hpp"
#include "output/journal/writer.hpp"

namespace commtrail {

/// The ranks form a grid, with a communicator for each row and column, and duplicates of those and of the world.
struct SyntheticJob {
    static constexpr int32_t ranks_per_node = 32;
    static constexpr int32_t sites = 40;
    static constexpr uint64_t start = 1'000'000'000'000;

    int32_t rows = 1;
    int32_t columns = 1;
    Uuid run = Uuid::of_text("synthetic");

    int32_t size() const { return rows * columns; }
    /// Of all ranks together.
    size_t comm_count() const { return 2 * static_cast<size_t>(1 + rows + columns); }

    Definitions definitions(int32_t rank) const {
        Definitions own;
        own.names.add(fmt::format("node{}", rank / ranks_per_node));
        own.names.add("solver");
        own.regions.add({"MPI_Sendrecv", Role::point_to_point});
        const ModuleId module = own.modules.add({"solver", ""});
        for (uint64_t i = 0; i < sites; ++i) own.sites.add({module, 4096 + 16 * i});
        const auto add = [&](const Uuid& uuid, Group::Run members) {
            const GroupId group = own.groups.add(Group(std::vector{members}));
            const CommId parent = own.comms.empty() ? CommId::none : CommId{0};
            const CommId original = own.comms.add({uuid, group, GroupId::none, parent});
            own.comms.add({uuid.child({'d'}), group, GroupId::none, original});
        };
        add(run, {0, 1, size()});
        add(run.child({'r', static_cast<uint64_t>(rank / columns)}), {rank - rank % columns, 1, columns});
        add(run.child({'c', static_cast<uint64_t>(rank % columns)}), {rank % columns, columns, rows});
        return own;
    }

    /// In each call a rank sends to the next and receives from the one before. A call takes 1,000 ns, and one begins
    /// every `period`. `clock` gives what the rank's own clock reads at a time since the start. It never finishes.
    void write_journal(const TraceFolder& folder, int32_t rank, uint64_t calls, uint64_t period = 2000,
                       const std::function<uint64_t(uint64_t)>& clock = {}) const {
        using namespace journal;
        const auto ticks = [&](uint64_t time) { return Ticks{start + (clock ? clock(time) : time)}; };
        Writer writer(Files(folder.journals(), fmt::format("rank-{}", rank)), {.reserve = 0});
        const Definitions own = definitions(rank);
        const auto define = [&](Defines what, const auto& table) {
            table.for_each([&](auto id, const auto& row) { writer.define(what, id, row); });
        };
        define(Defines::name, own.names);
        define(Defines::region, own.regions);
        define(Defines::module, own.modules);
        define(Defines::site, own.sites);
        define(Defines::group, own.groups);
        define(Defines::comm, own.comms);
        writer.define(Defines::call_site, CallSiteId{0}, CallSite{RegionId{0}, SiteId{0}});
        const ClockSample first{ticks(0), ticks(0).value, start};
        writer.identify({run, run, WorldRank{rank}, size(), Process{NameId{0}, NameId{1}, {}, 1},
                         clock ? run.child({static_cast<uint64_t>(rank)}) : run, true, first, first});
        Stream stream(writer, *writer.add_stream(), 0);
        for (uint64_t call = 0; call < calls; ++call) {
            stream.enter(CallSiteId{0}, ticks(call * period));
            stream.put(event::Send{CommId{0}, Rank{(rank + 1) % size()}, Tag{1}, {}, Bytes{call % 977}});
            stream.set_time(ticks(call * period + 1000));
            stream.put(event::Receive{CommId{0}, Rank{(rank + size() - 1) % size()}, Tag{1}, Bytes{call % 977}});
            stream.put(record::LeaveNow{});
        }
    }
};

}  // namespace commtrail
