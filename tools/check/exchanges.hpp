// Which members of a collective must have the same type signature.
#pragma once

#include <functional>

#include "tools/check/collectives.hpp"

namespace commtrail::checking {

using CollectiveMember = Collective<CollectiveCall>::Member;

/// None if it is not known, or if the member moves no data in that direction.
NameId type_of(const CollectiveMember& member, Direction direction);

/// Whether all types that are known are the same, as they nearly always are.
bool have_one_type(std::span<const CollectiveMember> members);

/// Calls `visit(sender, receiver)` until it returns false, for enough pairs to show any difference: for all pairs only
/// where each may have a type of its own. The members agree on operation and root.
void for_each_exchange(const Definitions& definitions, const Collective<CollectiveCall>& collective,
                       const std::function<bool(const CollectiveMember&, const CollectiveMember&)>& visit);

}  // namespace commtrail::checking
