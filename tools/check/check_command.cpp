// commtrail check: misuse of MPI, and gaps in the recording.
#include "output/base/output.hpp"
#include "output/convert/open_trace.hpp"
#include "tools/check/check.hpp"
#include "tools/check/result_writer.hpp"
#include "tools/cli/options.hpp"

namespace commtrail::cli {
namespace {

class Check final : public Command {
public:
    std::vector<Option> options() override {
        return {
            trace_argument(trace_),
            {"--json", "", "Print JSON", &json_},
        };
    }

    int run() override {
        const std::unique_ptr<Trace> trace = open_trace(trace_);
        const checking::CheckResult result = checking::check_trace(*trace);
        Output out(stdout, "the output");
        out << (json_ ? result_json(trace->definitions(), result) : result_text(trace->definitions(), result));
        out.flush();
        return result.findings.empty() ? exit_success : exit_finding;
    }

private:
    std::string trace_;
    bool json_ = false;
};

Check command;
const Registration registration("check", "Find unmatched messages, leaks and collectives that disagree", command);

}  // namespace
}  // namespace commtrail::cli
