#include <algorithm>

#include "output/base/labels.hpp"
#include "tools/report/page_data/overview.hpp"

namespace commtrail::page {

using namespace analysis;

namespace {

/// Ranks are taken together in blocks where there are too many.
Json matrix_json(const Matrix& matrix, size_t ranks) {
    constexpr size_t widest = 256;
    const size_t block = ranks / widest + (ranks % widest != 0 || ranks == 0);
    const size_t side = (ranks + block - 1) / block;
    std::vector<Flow> cells(side * side);
    matrix.for_each([&](const Matrix::Pair& pair) {
        cells[static_cast<size_t>(raw(pair.from)) / block * side + static_cast<size_t>(raw(pair.to)) / block] += pair;
    });
    std::vector<uint64_t> numbers;
    for (size_t i = 0; i < cells.size(); ++i) {
        if (cells[i].messages > 0)
            numbers.insert(numbers.end(), {i / side, i % side, cells[i].messages, cells[i].bytes.value});
    }
    return {{"ranks", ranks}, {"block", block}, {"cells", numbers}};
}

}  // namespace

void add_traffic(Pack& pack, const Analysis& analysis) {
    constexpr size_t most_intercomms = 5000;
    const Definitions& definitions = analysis.definitions;
    pack.json["messages"] = matrix_json(analysis.whole_run().traffic.messages, definitions.processes.size());
    pack.json["oneSided"] = matrix_json(analysis.whole_run().traffic.one_sided, definitions.processes.size());

    const auto members = [&](GroupId group) {
        std::vector<WorldRank> ranks = definitions.groups[group].members();
        std::sort(ranks.begin(), ranks.end());
        return ranks_label(ranks);
    };
    Json& intercomms = pack.json["intercomms"] = Json::array();
    definitions.comms.for_each([&](CommId id, const Communicator& comm) {
        if (comm.is_inter() && intercomms.size() < most_intercomms)
            intercomms.push_back({{"id", raw(id)}, {"group", members(comm.group)}, {"other", members(comm.other)}});
    });
}

}  // namespace commtrail::page
