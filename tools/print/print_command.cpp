// commtrail print: a line for each call.
#include "output/convert/open_trace.hpp"
#include "tools/cli/options.hpp"
#include "tools/print/listing.hpp"
#include "tools/text/warnings.hpp"

namespace commtrail::cli {
namespace {

class Print final : public Command {
public:
    std::vector<Option> options() override {
        return {
            trace_argument(trace_),
            span_.ranks_option(),
            {"--function", "NAME", "Only these functions or regions, such as Send,Recv or 'Wait*'",
             &request_.filter.functions},
            {"--tag", "TAG", "Only calls with a message that has one of these tags, by number or name",
             &request_.filter.tags},
            {"--comm,--communicator", "NAME", "Only calls on these communicators, by name, number or UUID",
             &request_.filter.comms},
            span_.from_option(),
            span_.to_option(),
            {"--paths", "", "Show the whole call path of each call", &request_.shows_paths},
            {"--per-rank", "DIR", "Write a file for each rank into this folder", &folder_},
            {"-f,--follow", "", "Go on printing until the job ends", &request_.follow},
            {"--json", "", "Print JSON", &json_},
        };
    }

    int run() override {
        request_.span = span_.span();
        request_.style = json_ ? listing::Style::json : listing::Style::text;
        request_.folder = folder_;
        Output out(stdout, "the output");
        const auto open = [&](const ReadOptions& options) { return open_trace(trace_, options); };
        warn_of_gaps_and_flaws(*listing::list_calls(open, request_, out));
        return exit_success;
    }

private:
    std::string trace_;
    SpanOptions span_;
    std::string folder_;
    bool json_ = false;
    listing::ListingRequest request_;
};

Print command;
const Registration registration("print", "List the calls of a trace in time order", command);

}  // namespace
}  // namespace commtrail::cli
