// Moves blobs between two ranks, a piece at a time and only when the receiver asks for one.
#pragma once

#include <span>

#include "output/team/blob.hpp"
#include "output/team/team.hpp"

namespace commtrail {

// A failure goes into the team_error of the rank where it happens, and ends the exchange on both sides.

/// Announces the blobs' names and sizes, and sends a piece for each go-ahead.
void send_blobs(Team& team, int to, std::span<const Blob> blobs, TeamError& team_error);
/// `sink` may be null if the team_error is a failure already.
void receive_blobs(Team& team, int from, BlobSink* sink, TeamError& team_error);

}  // namespace commtrail
