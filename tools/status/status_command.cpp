// commtrail status: where each rank is.
#include <unistd.h>

#include "output/base/output.hpp"
#include "tools/cli/command.hpp"
#include "tools/status/status.hpp"

namespace commtrail::cli {
namespace {

class ShowStatus : public Command {
public:
    std::vector<Option> options() override {
        return {{"folder", "DIR", "The trace folder of a running or dead job", &folder_, true},
                {"--watch", "", "Refresh every second, until the job has ended", &watch_},
                {"--json", "", "Print JSON, one line for each refresh", &json_}};
    }

    int run() override {
        Output out(stdout, "the output");
        for (;; sleep(1)) {
            const Status status = read(TraceFolder::named_by(folder_));
            if (watch_ && !json_ && isatty(STDOUT_FILENO) != 0) out << "\x1b[H\x1b[2J";
            out << (json_ ? status_json(status) : status_screen(status));
            out.flush();
            if (!watch_ || !status.running) return status.deadlock.empty() ? exit_success : exit_finding;
        }
    }

private:
    static Status read(const TraceFolder& folder) {
        const bool was_converted = folder.has_final_result();
        try {
            Status status = read_status(folder);
            if (was_converted == folder.has_final_result()) return status;
        } catch (const std::exception&) {
            if (was_converted == folder.has_final_result()) throw;
        }
        return read_status(folder);  // The job has ended meanwhile, and its journals went while they were being read.
    }

    std::string folder_;
    bool watch_ = false;
    bool json_ = false;
} command;

const Registration registration("status", "Show where each rank is, whom it waits for, and any deadlock", command);

}  // namespace
}  // namespace commtrail::cli
