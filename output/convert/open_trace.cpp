#include "output/convert/open_trace.hpp"

#include "output/base/error.hpp"
#include "output/merge/journal_trace.hpp"
#include "output/otf2/reader.hpp"
#include "output/pack/pack_trace.hpp"

namespace commtrail {

std::unique_ptr<Trace> open_trace(const std::filesystem::path& path, const ReadOptions& options) {
    std::error_code unreadable;
    if (const auto folder = TraceFolder::named_by(path);
        std::filesystem::is_regular_file(folder.pack_index(), unreadable)) {
        return std::make_unique<pack::PackTrace>(folder, options);
    }
    if (const auto anchor = otf2::find_anchor(path); !anchor.empty()) return otf2::open_archive(anchor);
    if (const TraceFolder folder(path); std::filesystem::is_directory(folder.journals(), unreadable)) {
        return std::make_unique<JournalTrace>(folder, JournalTrace::Options{.from = options.from});
    }
    const std::filesystem::file_status kind = std::filesystem::status(path, unreadable);
    throw Error("{} is not a trace: {}. Name the folder that 'commtrail run' wrote, or an .otf2 file.", path.string(),
                kind.type() == std::filesystem::file_type::not_found ? "it does not exist"
                : unreadable                                         ? unreadable.message()
                : is_directory(kind)                                 ? "it holds no archive, packs or journals"
                                                                     : "it is neither a folder nor an anchor file");
}

}  // namespace commtrail
