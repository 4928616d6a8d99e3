// commtrail status
#include <fmt/core.h>
#include <unistd.h>

#include "output/labels.hpp"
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
        for (;; sleep(1)) {
            const Status status = read(TraceFolder::named_by(folder_));
            if (watch_ && !json_ && isatty(STDOUT_FILENO) != 0) fmt::print("\x1b[H\x1b[2J");
            print(status);
            if (!watch_ || !status.running) return status.deadlock.empty() ? exit_success : exit_finding;
        }
    }

private:
    static Status read(const TraceFolder& folder) {
        const bool was_converted = folder.has_result();
        try {
            Status status = read_status(folder);
            if (was_converted == folder.has_result()) return status;
        } catch (const std::exception&) {
            if (was_converted == folder.has_result()) throw;
        }
        return read_status(folder);  // The job has ended meanwhile, and its journals went while they were being read.
    }

    void print(const Status& status) const {
        if (json_) {
            fmt::print("{}", status_json(status));
        } else {
            fmt::print("The job {}.\n{}",
                       status.running        ? "is running"
                       : status.all_finished ? "has finished"
                                             : "has died",
                       status_text(status));
            for (const std::string& gap : status.gaps) fmt::print("{}\n", printable(gap));
        }
        std::fflush(stdout);
    }

    std::string folder_;
    bool watch_ = false;
    bool json_ = false;
} command;

const Registration registration("status", "Show where each rank is, whom it waits for, and any deadlock", command);

}  // namespace
}  // namespace commtrail::cli
