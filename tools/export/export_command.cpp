// commtrail export: a trace in another tool's format.
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "output/base/error.hpp"
#include "output/convert/open_trace.hpp"
#include "output/folder/folder.hpp"
#include "tools/cli/options.hpp"
#include "tools/export/mpiuse_log.hpp"
#include "tools/export/trace_events.hpp"
#include "tools/text/warnings.hpp"

namespace commtrail::cli {
namespace {

struct Format {
    std::string_view extension;
    std::string_view description;
    void (*write)(Trace& trace, const listing::Span& span, Output& out);
};

constexpr std::array formats{
    Format{".json", "trace events for Perfetto", listing::write_trace_events},
    Format{".dat", "the messages as a SWIFT mpiuse log", mpiuse::export_log},
};

std::string format_list() {
    std::string list;
    for (const Format& format : formats) {
        list += fmt::format("{}{} ({})", list.empty() ? "" : " or ", format.extension, format.description);
    }
    return list;
}

/// If the file cannot have the earlier group, its own group gets no access.
void copy_access(const struct stat& earlier, const std::filesystem::path& file) {
    const bool keeps_group = chown(file.c_str(), static_cast<uid_t>(-1), earlier.st_gid) == 0;
    // Some file systems have no modes. The file then stays as it was made.
    chmod(file.c_str(), earlier.st_mode & (S_IRWXU | (keeps_group ? S_IRWXG : 0) | S_IRWXO));
}

class Export final : public Command {
public:
    std::vector<Option> options() override {
        return {
            trace_argument(trace_),
            {"-o,--output", "FILE", "The file to write, ending in " + format_list(), &output_, true},
            span_.ranks_option(),
            span_.from_option(),
            span_.to_option(),
        };
    }

    int run() override {
        const auto fits = [&](const Format& format) { return output_.ends_with(format.extension); };
        const auto* format = std::find_if(formats.begin(), formats.end(), fits);
        if (format == formats.end())
            throw Error("cannot tell the format of {}: end its name in {}", output_, format_list());
        require_replaceable(output_, "-o");
        const listing::Span span = span_.span();
        const std::unique_ptr<Trace> trace = open_trace(trace_);
        // An export that fails leaves an earlier file of that name as it was.
        const std::filesystem::path partial = fmt::format("{}.{}.part", output_, getpid());
        struct stat earlier {};
        const bool replaces = stat(output_.c_str(), &earlier) == 0;
        if (replaces) umask(S_IRWXG | S_IRWXO);  // The new file is private until it gets the mode of the earlier one.
        try {
            Output out(partial, "wx", output_);
            format->write(*trace, span, out);
            out.flush();
            if (replaces) copy_access(earlier, partial);
            std::filesystem::rename(partial, output_);
        } catch (const std::exception&) {
            unlink(partial.c_str());
            throw;
        }
        warn_of_gaps_and_flaws(*trace);
        return exit_success;
    }

private:
    std::string trace_;
    std::string output_;
    SpanOptions span_;
};

Export command;
const Registration registration("export", "Write a trace in another tool's format", command);

}  // namespace
}  // namespace commtrail::cli
