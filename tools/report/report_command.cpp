// commtrail report: why a job is slow.
#include "output/convert/open_trace.hpp"
#include "tools/cli/options.hpp"
#include "tools/report/csv.hpp"
#include "tools/report/narrowing.hpp"
#include "tools/report/page.hpp"

namespace commtrail::cli {
namespace {

class ReportCommand final : public Command {
public:
    std::vector<Option> options() override {
        return narrowing_.options({
            trace_argument(trace_),
            {"--html", "FILE", "Write the report as one page that opens offline, and print only the findings", &page_},
            {"--csv", "DIR", "Write each table as a CSV file into this folder, and print only the findings", &csv_},
        });
    }

    int run() override {
        const size_t top = narrowing_.most_rows(10);
        const std::unique_ptr<Trace> trace = open_trace(trace_);
        const analysis::Scope scope = narrowing_.scope(*trace);
        if (!page_.empty()) report::check_page_path(page_);
        if (!csv_.empty()) report::prepare_csv_folder(csv_);
        const auto analysis = analyse(*trace, scope, analysis::Drawing{!page_.empty()});
        const report::Report report(*trace, *analysis, trace_);
        if (!page_.empty()) {
            // This takes long, and an older page stays whole meanwhile.
            const std::string text = page_text(*trace, *analysis, report);
            Output page(page_, "w");
            (page << text).flush();
        }
        if (!csv_.empty()) write_csv(csv_, report.sheets);
        Output out(stdout, "the output");
        if (narrowing_.json) {
            write_json(out, report.sheets);
        } else {
            write_findings(out, report);
            if (page_.empty() && csv_.empty()) {
                for (const report::Sheet& sheet : report.sheets) write_text(out, sheet, top);
            }
        }
        out.flush();
        return exit_success;
    }

private:
    std::string trace_;
    std::string page_;
    std::string csv_;
    Narrowing narrowing_;
};

ReportCommand command;
const Registration registration("report", "Tell where a job loses its time, and why", command);

}  // namespace
}  // namespace commtrail::cli
