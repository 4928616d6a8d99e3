// Keeps a process's part of an OTF2 archive within its limit. Events take several times the room of their records.
#pragma once

#include "output/journal/process_journal.hpp"

namespace commtrail::journal {

/// Replaces the oldest blocks by their totals, and leaves out the handles that only those blocks name. The files of
/// the journal stay as they are.
void fit_to_archive_limit(ProcessJournal& journal);

}  // namespace commtrail::journal
