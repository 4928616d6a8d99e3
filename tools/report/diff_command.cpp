// commtrail diff: what changed between two runs.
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
            {"after", "B", "The trace whose changes are shown", &after_, true},
        });
    }

    int run() override {
        const size_t top = narrowing_.most_rows(20);
        // Both are opened first, so that a mistake in the second shows before the work on the first.
        std::unique_ptr<Trace> first = open_trace(before_);
        std::unique_ptr<Trace> second = open_trace(after_);
        narrowing_.scope(*second);
        const report::Snapshot before = snapshot(std::move(first), before_);
        const report::Snapshot after = snapshot(std::move(second), after_);
        const std::vector<report::Sheet> sheets = compare(before, after);

        Output out(stdout, "the output");
        if (narrowing_.json) {
            write_json(out, sheets);
        } else {
            const double change = after.run_seconds - before.run_seconds;
            out << printable(after_) << " takes ";
            if (change == 0) out << "as long as ";
            if (change != 0) out << seconds_label(std::abs(change)) << (change > 0 ? " more than " : " less than ");
            out << printable(before_) << '\n';
            for (const report::Sheet& sheet : sheets) write_text(out, sheet, &sheet == sheets.data() ? 2 : top);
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
    std::string after_;
    Narrowing narrowing_;
};

Diff command;
const Registration registration("diff", "Show what changed between two runs, by call site", command);

}  // namespace
}  // namespace commtrail::cli
