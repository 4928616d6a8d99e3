// The report as one HTML file: the scripts of page/, and the data that they draw.
#pragma once

#include "tools/report/report.hpp"

namespace commtrail::report {

/// Throws if a page cannot go there, or would replace something that is no page. Changes nothing.
void check_page_path(const std::filesystem::path& path);

/// `analysis` is that of the report, and must have been made with Drawing::yes. Its timeline is thinned until the page
/// is below 20 MB.
std::string page_text(Trace& trace, Analysis& analysis, const Report& report);

}  // namespace commtrail::report
