#include "dlb/demos/picture.hpp"

#include <png.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "output/base/error.hpp"

namespace commtrail::demo {

Picture::Picture(std::string path, const std::string& stem) : path_(std::move(path)) {
    const bool chosen = !path_.empty();
    for (int number = 1; file_ == nullptr; ++number) {
        if (!chosen) path_ = number == 1 ? stem + ".png" : fmt::format("{}-{}.png", stem, number);
        file_ = std::fopen(path_.c_str(), "wbx");
        if (file_ == nullptr && (chosen || errno != EEXIST))
            throw Error("cannot create {}: {}. Name another file with --output.", path_, std::strerror(errno));
    }
}

Picture::~Picture() {
    if (file_ == nullptr) return;
    std::fclose(file_);
    std::remove(path_.c_str());
}

void Picture::write(const std::vector<Pixel>& pixels, uint32_t width) {
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    image.format = PNG_FORMAT_RGB;
    image.flags = PNG_IMAGE_FLAG_FAST;
    image.width = width;
    image.height = static_cast<uint32_t>(pixels.size() / width);
    if (png_image_write_to_stdio(&image, file_, 0, pixels.data(), 0, nullptr) == 0 || std::fflush(file_) != 0)
        throw Error("cannot write {}: {}", path_, std::strerror(errno));
    std::fclose(file_);
    file_ = nullptr;
}

}  // namespace commtrail::demo
