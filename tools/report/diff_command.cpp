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
            const double change = runs.back().run_seconds - runs.front().run_seconds;
            out << printable(paths.back()) << " takes ";
            if (change == 0) out << "as long as ";
            if (change != 0) out << seconds_label(std::abs(change)) << (change > 0 ? " more than " : " less than ");
            out << printable(before_) << '\n';
            for (const report::Sheet& sheet : sheets)
                write_text(out, sheet, &sheet == sheets.data() ? runs.size() : top);
        }
        out.flush();
        return exit_success;
    }

private:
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
