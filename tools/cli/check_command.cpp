// commtrail check: misuse of MPI, and gaps in the recording.
#include "tools/cli/command.hpp"
#include "tools/listing/check/check.hpp"
#include "tools/listing/check/verdict_writer.hpp"

namespace commtrail::cli {
namespace {

class Check final : public Command {
public:
    std::vector<Option> options() override {
        return {
            {"trace", "TRACE", "A trace folder or an OTF2 anchor file", &trace_, true},
            {"--json", "", "Print JSON", &json_},
        };
    }

    int run() override {
        const std::unique_ptr<Trace> trace = open_trace(trace_);
        const listing::Verdict verdict = listing::check_trace(*trace);
        listing::Output out(stdout, "the output");
        write_verdict(out, trace->definitions(), verdict, json_ ? listing::Style::json : listing::Style::text);
        return verdict.findings.empty() ? exit_success : exit_finding;
    }

private:
    std::string trace_;
    bool json_ = false;
};

Check command;
const Registration registration("check", "Find unmatched messages, leaks and collectives that disagree", command);

}  // namespace
}  // namespace commtrail::cli
