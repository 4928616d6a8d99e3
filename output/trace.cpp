#include "output/trace.hpp"

#include "output/convert/journal_trace.hpp"
#include "output/error.hpp"
#include "output/otf2/reader.hpp"

namespace commtrail {

std::unique_ptr<Trace> open_trace(const std::filesystem::path& path, const ReadOptions& options) {
    if (const auto anchor = otf2::find_anchor(path); !anchor.empty()) return otf2::open_archive(anchor);
    if (const TraceFolder folder(path); std::filesystem::is_directory(folder.journals())) {
        return std::make_unique<JournalTrace>(folder, JournalTrace::Options{.from = options.from});
    }
    throw Error("{} is not a trace", path.string());
}

}  // namespace commtrail
