#include "tools/print/filter.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "output/base/error.hpp"
#include "output/base/spelling.hpp"
#include "output/model/definition_labels.hpp"
#include "tools/text/span.hpp"

namespace commtrail::listing {
namespace {

/// The ids that the words name. `find(word, ids)` adds those of one word. A word that names nothing is a list.
template <typename Id, typename Find, typename Complain>
std::optional<std::set<Id>> resolve(const std::vector<std::string>& words, Find find, Complain complain) {
    if (words.empty()) return std::nullopt;
    std::set<Id> all;
    const auto add = [&](const std::string& word) {
        std::vector<Id> ids;
        find(word, ids);
        all.insert(ids.begin(), ids.end());
        return !ids.empty();
    };
    for (const std::string& list : words) {
        if (add(list)) continue;
        for (const std::string& word : split_at_commas(list)) {
            if (!add(word)) complain(word);
        }
    }
    return all;
}

}  // namespace

Filter::Filter(const Definitions& definitions, const FilterWords& words, bool names_may_be_missing)
    : definitions_(definitions) {
    std::vector<std::string> known;
    const auto complain_of = [&](std::string_view kind) {
        return [&, kind](const std::string& word) {
            if (!names_may_be_missing) throw Error("the trace has no {} {}{}", kind, word, did_you_mean(word, known));
        };
    };
    const auto find_regions = [&](const std::string& word, std::vector<RegionId>& ids) {
        known.clear();
        definitions.regions.for_each([&](RegionId id, const Region& region) {
            const auto fits = [&](const std::string& name) {
                return name == word || fnmatch(word.c_str(), name.c_str(), FNM_CASEFOLD) == 0;
            };
            known.push_back(printable(region.name));
            if (region.name.starts_with("MPI_")) known.push_back(known.back().substr(4));
            if (fits(region.name) || fits(known.back())) ids.push_back(id);
        });
    };
    const auto find_tags = [&](const std::string& word, std::vector<Tag>& ids) {
        known.clear();
        if (const auto number = rank_or_tag(word)) ids.push_back(Tag{*number});
        for (const auto& [tag, name] : definitions.tag_names) {
            known.push_back(printable(definitions.name(name)));
            if (definitions.name(name) == word || tag_label(definitions, tag) == word) ids.push_back(tag);
        }
    };
    const auto find_comms = [&](const std::string& word, std::vector<CommId>& ids) {
        known.clear();
        const std::optional<Uuid> uuid = Uuid::parse(word);
        definitions.comms.for_each([&](CommId id, const Communicator& comm) {
            const std::string& label = known.emplace_back(comm_label(definitions, id));
            const bool is_named =
                label == word || label == "comm " + word || (word == "world" && label == "MPI_COMM_WORLD");
            if (is_named || comm.uuid == uuid) ids.push_back(id);
        });
    };
    regions_ = resolve<RegionId>(words.functions, find_regions, complain_of("function or region"));
    tags_ = resolve<Tag>(words.tags, find_tags, complain_of("tag"));
    comms_ = resolve<CommId>(words.comms, find_comms, complain_of("communicator"));
}

bool Filter::accepts(const Line& line) const {
    if (regions_ && !regions_->contains(line.call.region)) return false;
    if (!tags_ && !comms_) return true;
    return std::any_of(line.events.begin(), line.events.end(), [&](const Event& event) { return accepts(event); });
}

bool Filter::accepts(const Event& event) const {
    Tag tag = Tag::none;
    CommId comm = CommId::none;
    std::visit(
        [&](const auto& body) {
            if constexpr (requires { body.tag; }) tag = body.tag;
            if constexpr (requires { body.comm; }) comm = body.comm;
            if constexpr (requires { body.window; }) comm = definitions_.windows[body.window].comm;
            if constexpr (requires { body.file; }) comm = definitions_.files[body.file].comm;
        },
        event.body);
    return (!tags_ || tags_->contains(tag)) && (!comms_ || comms_->contains(comm));
}

}  // namespace commtrail::listing
