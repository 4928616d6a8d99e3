// commtrail unpack
#include <fmt/format.h>

#include "output/base/error.hpp"
#include "output/base/labels.hpp"
#include "output/base/terminal.hpp"
#include "output/convert/unpacking.hpp"
#include "tools/cli/options.hpp"
#include "tools/text/span.hpp"

namespace commtrail::cli {
namespace {

class Unpack : public Command {
public:
    std::vector<Option> options() override {
        return {{"folder", "DIR", "The trace folder of a run with --pack", &folder_, true},
                {"-o,--output", "DIR", "Where to write the archive", &output_, true},
                span_.ranks_option(),
                reserve_.option()};
    }

    int run() override {
        const listing::Span span = span_.span();
        const auto reserve = reserve_.bytes();
        const TraceFolder from = TraceFolder::named_by(folder_);
        if (!std::filesystem::is_regular_file(from.pack_index())) {
            throw Error("{} holds no packs{}", folder_,
                        from.has_result() ? ": it is an OTF2 archive already"
                        : from.claimant() ? " yet. If its job has died, run 'commtrail recover' first."
                                          : "");
        }
        pack::PackTrace trace(from);
        std::set<WorldRank> ranks;
        for (const LocationId location : span.locations(trace))
            ranks.insert(trace.definitions().locations[location].rank);
        print_message(stdout, "{}", pack::unpack(trace, ranks, TraceFolder(output_), reserve));
        const std::vector<std::string> flaws = trace.flaws();
        for (const std::string& flaw : flaws) fmt::print(stderr, "commtrail: {}\n", printable(flaw));
        return flaws.empty() ? exit_success : exit_finding;
    }

private:
    std::string folder_;
    std::string output_;
    SpanOptions span_;
    Reserve reserve_;
} command;

const Registration registration("unpack", "Turn packs into an OTF2 archive", command);

}  // namespace
}  // namespace commtrail::cli
