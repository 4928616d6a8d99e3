#include "tools/recover/recover_command.hpp"

#include <fmt/format.h>

#include "output/base/error.hpp"
#include "output/base/terminal.hpp"
#include "output/convert/gathering.hpp"
#include "output/journal/liveness.hpp"
#include "tools/cli/options.hpp"
#include "tools/status/status.hpp"

namespace commtrail::cli {
namespace {

class Recover : public Command {
public:
    std::vector<Option> options() override {
        return {{"folder", "DIR", "The trace folder of a job that has ended", &folder_, true},
                {"-o,--output", "DIR", "Write the archive here, and leave the journals as they are", &output_},
                {"--scratch", "DIR", "Under mpiexec, the job's --scratch here, if it differs by node", &scratch_},
                {"--collectors", "N", "Under mpiexec, how many ranks write (default: one on each node)", &collectors_},
                reserve_.option()};
    }

    int run() override {
        try {
            recover();
        } catch (const Error&) {
            if (recovery_team == nullptr || recovery_team->is_root()) throw;
            return exit_bad_input;  // The root tells why.
        }
        return exit_success;
    }

private:
    void recover() const {
        const TraceFolder from = TraceFolder::named_by(folder_);
        const TraceFolder to = output_.empty() ? from : TraceFolder(output_);
        const auto reserve = reserve_.bytes();
        if (collectors_.value_or(1) < 1) throw Error("--collectors must be at least 1, not {}", *collectors_);
        const auto convert = [&](const TraceFolder& journals) {
            if (!journals.has_final_result())
                journal::wait_for_next_heartbeat(journals.list_journals(), journals.end_of_job());
            print_message(stdout, "{}", recover_with_status(journals, to, reserve, read_status(journals)));
        };
        if (recovery_team != nullptr) {
            const auto collectors = static_cast<size_t>(collectors_.value_or(0));
            const auto scratch = scratch_.empty() ? std::filesystem::path() : std::filesystem::absolute(scratch_);
            std::optional<LauncherRank> task = launcher_rank();
            if (task && (task->size == 1 || recovery_team->size() > 1)) task.reset();
            return gather_and_convert(*recovery_team, {from, to, scratch, collectors, reserve, task}, convert);
        }
        if (!scratch_.empty() || collectors_)
            throw Error("--scratch and --collectors need a launcher: mpiexec -n NODES commtrail recover ...");
        convert(from);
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
