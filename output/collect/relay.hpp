// Moves parcels between two ranks, a piece at a time and only when the receiver asks for one.
#pragma once

#include <span>

#include "output/collect/parcel.hpp"
#include "output/convert/team.hpp"

namespace commtrail {

// A failure goes into the verdict of the rank where it happens, and ends the exchange on both sides.

/// Announces the parcels' names and sizes, and sends a piece for each go-ahead.
void send_parcels(Team& team, int to, std::span<const Parcel> parcels, Verdict& verdict);
/// `depot` may be null if the verdict is a failure already.
void receive_parcels(Team& team, int from, Depot* depot, Verdict& verdict);

}  // namespace commtrail
