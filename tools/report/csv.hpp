// Writes sheets as files for a spreadsheet.
#pragma once

#include <filesystem>
#include <span>

#include "tools/report/sheet.hpp"

namespace commtrail::report {

/// Makes the folder. Throws if it cannot be written, so that this shows before a long analysis.
void prepare_csv_folder(const std::filesystem::path& folder);
/// `KEY.csv` for each sheet, with the members of the JSON as columns.
void write_csv(const std::filesystem::path& folder, std::span<const Sheet> sheets);

}  // namespace commtrail::report
