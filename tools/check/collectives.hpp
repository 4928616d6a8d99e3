// Finds collectives whose members disagree on operation, root, size, type or operator, or that some members never call.
#pragma once

#include "output/matching/matching.hpp"
#include "tools/check/blocks.hpp"
#include "tools/check/evidence.hpp"
#include "tools/check/site_arguments.hpp"
#include "tools/check/types.hpp"
#include "tools/dry_run/unsafe_order.hpp"

namespace commtrail::checking {

struct CollectiveCall : CallAtSite {
    bool is_blocked = false;  ///< It never returned.
    std::shared_ptr<std::vector<event::BlockSizes>> block_sizes{};
    CallArguments arguments{};
    bool has_invalid_argument = false;
};

class CollectiveCheck final : public CollectiveSink<CollectiveCall> {
public:
    CollectiveCheck(Evidence& evidence, TypeCheck& types, UnsafeOrder& unsafe)
        : evidence_(evidence), types_(types), unsafe_(unsafe) {}

    void grouped(const Collective<CollectiveCall>& collective) override;
    void unfinished_collective(const Moment<CollectiveCall>& began) override;
    uint64_t count() const { return count_; }

private:
    using Group = Collective<CollectiveCall>;

    bool signatures_agree(const Group& collective);
    void compare_sizes(const Group& collective);
    void compare_totals(const Group& collective);
    void compare_operators(const Group& collective);
    void compare_types(const Group& collective);
    void find_absent(const Group& collective);
    /// After a pause, a member's n-th recorded collective is not its n-th. Persistent ones that differ only in their
    /// sizes may have been started in another order.
    bool may_be_out_of_step(const Group& collective);
    std::string on(const Group& collective) const;

    Evidence& evidence_;
    TypeCheck& types_;
    UnsafeOrder& unsafe_;
    uint64_t count_ = 0;
    /// Where members have called different operations, all that follows may be paired wrongly.
    std::set<std::pair<CommId, WindowId>> out_of_step_;
    SizeComparer sizes_{evidence_.definitions, evidence_.tool == RecordingTool::commtrail};
    std::vector<Contribution> contributions_;
};

}  // namespace commtrail::checking
