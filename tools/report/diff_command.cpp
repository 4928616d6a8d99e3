// commtrail diff: what changed between runs.
#include <cmath>

#include "output/base/labels.hpp"
#include "output/convert/open_trace.hpp"
#include "tools/cli/command.hpp"
#include "tools/report/diff.hpp"
#include "tools/report/narrowing.hpp"
#include "tools/report/render.hpp"
#include "tools/text/warnings.hpp"

namespace commtrail::cli {
namespace {

class Diff final : public Command {
public:
    std::vector<Option> options() override {
        return narrowing_.options({
            {"before", "A", "The trace to compare with: a folder or an OTF2 anchor file", &before_, true},
            {"after", "B", "The trace whose changes are shown. Give more to see how a job scales", &later_, true},
        });
    }

    int run() override {
        const size_t top = narrowing_.most_rows(20);
        std::vector<std::string> paths{before_};
        paths.insert(paths.end(), later_.begin(), later_.end());
        // All are opened first, so that a mistake in the last shows before the work on the first.
        std::vector<std::unique_ptr<Trace>> traces;
        for (const std::string& path : paths) narrowing_.scope(*traces.emplace_back(open_trace(path)));
        std::vector<report::Snapshot> runs;
        for (size_t i = 0; i < paths.size(); ++i) runs.push_back(snapshot(std::move(traces[i]), paths[i]));
        const std::vector<report::Sheet> sheets = compare(runs);

        Output out(stdout, "the output");
        if (narrowing_.json) {
            write_json(out, sheets);
        } else {
            out << headline(runs) << '\n';
            for (const report::Sheet& sheet : sheets)
                write_text(out, sheet, &sheet == sheets.data() ? runs.size() : top);
        }
        out.flush();
        return exit_success;
    }

private:
    static std::string headline(const std::vector<report::Snapshot>& runs) {
        const auto partial = std::ranges::find_if(runs, &report::Snapshot::lacks_start);
        if (partial != runs.end())
            return printable(partial->path) +
                   " lacks its oldest events, so the times below are of parts that may differ";
        const double change = runs.back().run_seconds - runs.front().run_seconds;
        const std::string amount = change == 0
                                       ? "as long as "
                                       : seconds_label(std::abs(change)) + (change > 0 ? " more than " : " less than ");
        return printable(runs.back().path) + " takes " + amount + printable(runs.front().path);
    }

    report::Snapshot snapshot(std::unique_ptr<Trace> trace, const std::string& path) const {
        report::Snapshot result(*analyse(*trace, narrowing_.scope(*trace)), path);
        warn_of_gaps_and_flaws(*trace);
        return result;
    }

    std::string before_;
    std::vector<std::string> later_;
    Narrowing narrowing_;
};

Diff command;
const Registration registration("diff", "Show what changed between runs, and how a job scales", command);

}  // namespace
}  // namespace commtrail::cli
