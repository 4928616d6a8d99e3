// The MPI program behind `commtrail demo`.
#include <fmt/format.h>

#include "dlb/demos/demos.hpp"
#include "output/base/launcher.hpp"
#include "output/base/spelling.hpp"
#include "output/base/terminal.hpp"
#include "tools/cli/command.hpp"

namespace commtrail::demo {
namespace {

class Demo : public cli::Command {
public:
    std::vector<cli::Option> options() override {
        return {
            {"name", "NAME", "mandelbrot or synthetic", &name_, true},
            {"-o,--output", "FILE", "A new file for the picture (default: mandelbrot.png, numbered if that exists)",
             &settings_.picture},
            {"--jobs", "N", "Jobs in a round (default: 500 rows of the picture, or 2000 synthetic jobs)",
             &settings_.jobs},
            {"--seed", "N", "Chooses the victims, and the heavy-tailed costs", &settings_.balancer.seed},
            {"--deterministic", "", "Let the seed fix which rank gets which job", &deterministic_},
            {"--ranks-per-node", "N", "Treat each N ranks as a node of their own", &ranks_per_node_},
        };
    }

    int run() override {
        try {
            settings_.balancer.deterministic = deterministic_ ? 1 : 0;
            settings_.balancer.ranks_per_node = static_cast<int>(count_of("--ranks-per-node", ranks_per_node_));
            count_of("--jobs", settings_.jobs);
            if (name_ == "mandelbrot") return mandelbrot(settings_);
            if (name_ == "synthetic") return synthetic(settings_);
            throw Refusal(fmt::format("the demos are mandelbrot and synthetic, not {}{}", name_,
                                      did_you_mean(name_, std::vector<std::string>{"mandelbrot", "synthetic"})));
        } catch (const Refusal& refusal) {
            if (world_rank() == 0) print_message(stderr, "commtrail: {}\n", refusal.what());
        } catch (const std::exception& error) {
            print_message(stderr, "commtrail: rank {}: {}\n", world_rank(), error.what());
            let_launcher_pass_output_on();
            MPI_Abort(MPI_COMM_WORLD, cli::exit_bad_input);
        }
        return cli::exit_bad_input;
    }

private:
    static int64_t count_of(const char* option, std::optional<int64_t> value) {
        constexpr int64_t most = 10'000'000;
        if (value && (*value < 1 || *value > most))
            throw Refusal(fmt::format("{} is {}, but must be from 1 to {}", option, *value, most));
        return value.value_or(0);
    }

    std::string name_;
    Settings settings_;
    bool deterministic_ = false;
    std::optional<int64_t> ranks_per_node_;
} demo;

const cli::Registration registration("demo", "Compare a static split of jobs with work stealing", demo);

}  // namespace
}  // namespace commtrail::demo

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    const int status = commtrail::cli::run_command_line(argc, argv, commtrail::demo::world_rank() != 0);
    MPI_Finalize();
    return status;
}
