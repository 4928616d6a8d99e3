// Writes the journal of one rank as the tracer would, with no MPI.
#pragma once

#include "output/journal/stream.hpp"
#include "output/journal/writer.hpp"
#include "tests/unit/temporary_folder.hpp"

namespace commtrail {

/// Defines one of each thing, under id 0, and these call_sites. Its destruction is like a kill.
class JournalMaker {
public:
    static constexpr journal::CallSiteId send{0};
    static constexpr journal::CallSiteId receive{1};
    static constexpr journal::CallSiteId test{2};
    static constexpr journal::CallSiteId barrier{3};

    JournalMaker(const TraceFolder& folder, int32_t rank, int32_t size, uint64_t budget = 0)
        : writer(files_in(folder, rank), {.budget = budget, .reserve = 0}), stream(writer, *writer.add_stream(), 0) {
        using journal::Defines;
        const Uuid run{1, 1};
        writer.define(Defines::name, NameId{0}, std::string("name"));
        writer.define(Defines::counter, NameId{0});
        writer.define(Defines::value, NameId{0});
        writer.define(Defines::site, SiteId{0}, Site{.function = "main", .file = "solver.c", .line = 9});
        uint32_t id = 0;
        for (const char* function : {"MPI_Send", "MPI_Recv", "MPI_Test", "MPI_Barrier"}) {
            writer.define(Defines::region, RegionId{id}, Region{function, Role::function});
            writer.define(Defines::call_site, journal::CallSiteId{id}, journal::CallSite{RegionId{id}, SiteId{0}});
            ++id;
        }
        writer.define(Defines::group, GroupId{0}, Group::world(size));
        writer.define(Defines::comm, CommId{0}, Communicator{run.child({1}), GroupId{0}});
        writer.define(Defines::window, WindowId{0}, Window{run.child({2}), CommId{0}});
        writer.define(Defines::file, FileId{0}, OpenFile{run.child({3}), CommId{0}});
        writer.identify({.run = run,
                         .job = run,
                         .rank = WorldRank{rank},
                         .size = size,
                         .process = {.pid = 1},
                         .clock = run,
                         .counts_nanoseconds = true});
    }

    journal::Writer writer;
    journal::Stream stream;

private:
    static journal::Files files_in(const TraceFolder& folder, int32_t rank) {
        std::filesystem::create_directories(folder.journals());
        return {folder.journals(), "rank-" + std::to_string(rank)};
    }
};

}  // namespace commtrail
