// An empty folder that is deleted at the end.
#pragma once

#include "output/folder/folder.hpp"

namespace commtrail {

class TemporaryFolder : public TraceFolder {
public:
    TemporaryFolder() : TraceFolder(std::filesystem::temp_directory_path() / ("commtrail-" + Uuid::random().text())) {
        std::filesystem::create_directories(path());
    }
    ~TemporaryFolder() { std::filesystem::remove_all(path()); }
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
};

}  // namespace commtrail
