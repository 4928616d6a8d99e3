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
            {"--strict", "", "Give exit status 1 for warnings too", &strict_},
            {"--suppress", "KIND:PATTERN", "Leave out findings of this kind in this function or library", &suppressed_},
        };
    }

    int run() override {
        const checking::Suppressions suppressions(suppressed_);
        const std::unique_ptr<Trace> trace = open_trace(trace_);
        const checking::CheckResult result = checking::check_trace(*trace, suppressions);
        Output out(stdout, "the output");
        out << (json_ ? result_json(trace->definitions(), result) : result_text(trace->definitions(), result));
        out.flush();
        return (strict_ ? result.findings.size() : result.errors()) == 0 ? exit_success : exit_finding;
    }

private:
    std::string trace_;
    bool json_ = false;
    bool strict_ = false;
    std::vector<std::string> suppressed_;
};

Check command;
const Registration registration("check", "Find wrong arguments, calls that disagree, races and leaks", command);

}  // namespace
}  // namespace commtrail::cli
