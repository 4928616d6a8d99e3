// commtrail recover
#include <fmt/format.h>

#include "output/base/terminal.hpp"
#include "output/convert/gathering.hpp"
#include "output/journal/liveness.hpp"
#include "tools/cli/options.hpp"
#include "tools/recover/team_command.hpp"
#include "tools/status/status.hpp"

namespace commtrail::cli {
namespace {

class Recover : public TeamCommand {
public:
    std::vector<Option> options() override {
        return {{"folder", "DIR", "The trace folder of a job that has ended", &folder_, true},
                {"-o,--output", "DIR", "Write the archive here, and leave the journals as they are", &output_},
                {"--scratch", "DIR", "Under mpiexec, the job's --scratch here, if it differs by node", &scratch_},
                {"--collectors", "N", "Under mpiexec, how many ranks write (default: one on each node)", &collectors_},
                reserve_.option()};
    }

private:
    int run_on(Team& team) override {
        const TraceFolder from = TraceFolder::named_by(folder_);
        const TraceFolder to = output_.empty() ? from : TraceFolder(output_);
        const auto reserve = reserve_.bytes();
        if (collectors_.value_or(1) < 1) throw Error("--collectors must be at least 1, not {}", *collectors_);
        const auto convert = [&](const TraceFolder& journals) {
            if (!journals.has_final_result())
                journal::wait_for_next_heartbeat(journals.list_journals(), journals.end_of_job());
            print_message(stdout, "{}", recover_with_status(journals, to, reserve, read_status(journals)));
        };
        if (launcher_rank()) {
            const auto collectors = static_cast<size_t>(collectors_.value_or(0));
            const auto scratch = scratch_.empty() ? std::filesystem::path() : std::filesystem::absolute(scratch_);
            gather_and_convert(team, {from, to, scratch, collectors, reserve, lone_task(team)}, convert);
            return exit_success;
        }
        if (!scratch_.empty() || collectors_)
            throw Error("--scratch and --collectors need a launcher: mpiexec -n NODES commtrail recover ...");
        convert(from);
        return exit_success;
    }

    std::string folder_;
    std::string output_;
    std::string scratch_;
    std::optional<int64_t> collectors_;
    Reserve reserve_;
} command;

const Registration registration("recover", "Turn the journals of a job that died into an archive", command);

}  // namespace
}  // namespace commtrail::cli
