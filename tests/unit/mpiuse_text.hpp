// A SWIFT log whose files are strings, named 0.dat, 1.dat and so on.
#pragma once

#include <sstream>

#include "output/mpiuse/log.hpp"

namespace commtrail::mpiuse {

inline std::unique_ptr<Log> log_of(const std::vector<std::string>& texts) {
    Files files{{}, [texts](uint32_t file) { return std::make_unique<std::istringstream>(texts[file]); }};
    Index index;
    for (uint32_t file = 0; file < texts.size(); ++file) {
        files.names.push_back(std::to_string(file) + ".dat");
        add_to_index(files, file, index);
    }
    return std::make_unique<Log>(files, index, 0);
}

}  // namespace commtrail::mpiuse
