// A PNG file that never replaces another file.
#pragma once

#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

namespace commtrail::demo {

class Picture {
public:
    struct Pixel {
        uint8_t red, green, blue;
    };

    /// Creates the file. Without a `path` it is the first of STEM.png, STEM-2.png and so on that is free.
    Picture(std::string path, const std::string& stem);
    /// Removes the file unless it was written.
    ~Picture();
    Picture(const Picture&) = delete;
    Picture& operator=(const Picture&) = delete;

    void write(const std::vector<Pixel>& pixels, uint32_t width);
    const std::string& path() const { return path_; }

private:
    std::string path_;
    FILE* file_ = nullptr;
};

}  // namespace commtrail::demo
