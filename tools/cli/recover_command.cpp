// commtrail recover
#include <fmt/core.h>

#include "output/settings.hpp"
#include "tools/cli/command.hpp"
#include "tools/status/status.hpp"

namespace commtrail::cli {
namespace {

class Recover : public Command {
public:
    std::vector<Option> options() override {
        return {{"folder", "DIR", "The trace folder of a job that has ended", &folder_, true},
                {"-o,--output", "DIR", "Write the archive here, and leave the journals as they are", &output_},
                {"--reserve", "SIZE", "Leave this much of the file system free", &reserve_}};
    }

    int run() override {
        const TraceFolder from = TraceFolder::named_by(folder_);
        const auto reserve = reserve_.empty() ? std::nullopt : std::optional(parse_size(reserve_));
        fmt::print(
            "{}", recover_with_status(from, output_.empty() ? from : TraceFolder(output_), reserve, read_status(from)));
        return exit_success;
    }

private:
    std::string folder_;
    std::string output_;
    std::string reserve_;
} command;

const Registration registration("recover", "Turn the journals of a job that died into an archive", command);

}  // namespace
}  // namespace commtrail::cli
