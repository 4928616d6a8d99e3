// commtrail unpack
#include <fmt/format.h>

#include "output/base/labels.hpp"
#include "output/base/terminal.hpp"
#include "output/convert/unpacking.hpp"
#include "tools/cli/options.hpp"
#include "tools/recover/team_command.hpp"
#include "tools/text/span.hpp"

namespace commtrail::cli {
namespace {

class Unpack : public TeamCommand {
public:
    std::vector<Option> options() override {
        return {{"folder", "DIR", "The trace folder of a run with --pack", &folder_, true},
                {"-o,--output", "DIR", "Where to write the archive", &output_, true},
                span_.ranks_option(),
                reserve_.option()};
    }

private:
    int run_on(Team& team) override {
        const listing::Span span = span_.span();
        const auto reserve = reserve_.bytes();
        if (const auto task = lone_task(team); task && task->rank != 0) return exit_success;  // The first does all.
        std::optional<pack::PackTrace> trace;
        std::set<WorldRank> ranks;
        TeamError team_error(team);
        team_error.attempt([&] {
            trace.emplace(folder_of_packs());
            for (const LocationId location : span.locations(*trace))
                ranks.insert(trace->definitions().locations[location].rank);
        });
        team_error.require();
        const pack::Unpacked unpacked = pack::unpack(team, *trace, ranks, TraceFolder(output_), reserve);
        print_message(stdout, "{}", unpacked.summary);
        for (const std::string& flaw : unpacked.flaws) fmt::print(stderr, "commtrail: {}\n", printable(flaw));
        return team.share(unpacked.flaws.empty()) ? exit_success : exit_finding;
    }

    TraceFolder folder_of_packs() const {
        TraceFolder from = TraceFolder::named_by(folder_);
        if (std::filesystem::is_regular_file(from.pack_index())) return from;
        throw Error("{} holds no packs{}", folder_,
                    from.has_result() ? ": it is an OTF2 archive already"
                    : from.claimant() ? " yet. If its job has died, run 'commtrail recover' first."
                                      : "");
    }

    std::string folder_;
    std::string output_;
    SpanOptions span_;
    Reserve reserve_;
} command;

const Registration registration("unpack", "Turn packs into an OTF2 archive", command);

}  // namespace
}  // namespace commtrail::cli
