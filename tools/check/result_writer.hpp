// Spells the result of a check.
#pragma once

#include "tools/check/findings.hpp"

namespace commtrail::checking {

std::string result_text(const Definitions& definitions, const CheckResult& result);
std::string result_json(const Definitions& definitions, const CheckResult& result);

}  // namespace commtrail::checking
