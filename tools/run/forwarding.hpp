// Makes a launcher pass variables on to the ranks. Hydra does so by itself.
#pragma once

#include <string>
#include <vector>

namespace commtrail::cli {

/// Changes `command` or the environment, if need be, so that `variables` reach the ranks on all nodes. The user's own
/// choice of variables is kept.
std::vector<std::string> forwarding(const std::vector<std::string>& variables, std::vector<std::string> command);

}  // namespace commtrail::cli
