// A folder that is held open, so that it is found again after a rename, and never confused with a new one of its name.
#pragma once

#include <filesystem>

#include "output/base/file.hpp"

namespace commtrail {

class HeldFolder {
public:
    /// Throws an Error.
    explicit HeldFolder(const std::filesystem::path& path);

    /// The name that it had when it was opened.
    const std::filesystem::path& name() const { return file_.path(); }
    /// A path that leads to it now. If it was deleted, nothing can be created under that path.
    std::filesystem::path find() const;

private:
    File file_;
};

}  // namespace commtrail
