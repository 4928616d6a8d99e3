#include "wrappers/runtime/departure.hpp"

#include <algorithm>

#include "output/base/error.hpp"
#include "output/base/tell_user.hpp"
#include "output/convert/gathering.hpp"
#include "output/convert/recovery.hpp"
#include "wrappers/runtime/tracer.hpp"

namespace commtrail {
namespace {

bool others_have_ended(const TraceFolder& folder, size_t ranks) {
    if (folder.scratch() && !folder.all_have_arrived()) return false;
    const std::vector<journal::Files> journals = journal::Files::list(folder.journals());
    return journals.size() >= ranks && std::all_of(journals.begin(), journals.end(), [](const auto& each) {
               return journal::proven_life(each) == journal::Life::ended;
           });
}

}  // namespace

void depart() {
    if (recorder().writer() == nullptr) return;
    if (std::error_code absent; !exists(recorder().files().live(), absent)) {
        if (recorder().identity().rank == WorldRank{0})
            tell_user("commtrail: the archive was not written: the trace folder was deleted while the job ran\n");
        return;
    }
    recorder().writer()->mark_end();
    const TraceFolder folder = recorder().folder();
    try {
        const journal::Identity identity = recorder().identity();
        if (recorder().is_in_scratch()) {
            if (!folder.is_open_to(identity.run)) throw Error("{}", advice_to_gather(folder));
            hand_in(recorder().files(), folder, tracer().settings.reserve);
        }
        if (identity.job == identity.run && folder.scratch()) folder.note_arrival(raw(identity.rank), identity.size);
        if (!others_have_ended(folder, static_cast<size_t>(identity.size)) || !folder.is_first_to("convert")) return;
        const std::string summary = recover(folder, folder, tracer().settings.reserve);
        if (!tracer().settings.quiet) tell_user(summary);
    } catch (const std::exception& error) {
        std::error_code unknown;
        const bool is_whole = exists(folder.anchor(), unknown) || exists(folder.pack_index(), unknown);
        if (!is_whole) tell_user(fmt::format("commtrail: {}\n", error.what()));
    }
}

}  // namespace commtrail
