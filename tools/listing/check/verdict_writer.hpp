// Spells the result of a check.
#pragma once

#include "tools/listing/check/findings.hpp"
#include "tools/listing/labeller.hpp"
#include "tools/listing/output.hpp"

namespace commtrail::listing {

void write_verdict(Output& out, const Definitions& definitions, const Verdict& verdict, Style style);

}  // namespace commtrail::listing
