#include "output/team/blob.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "commset/uuid.hpp"
#include "output/base/error.hpp"

namespace commtrail {
namespace fs = std::filesystem;
namespace {

fs::path unique_name_in(const fs::path& folder) { return folder / ("unfinished-" + Uuid::random().text()); }

}  // namespace

Blob Blob::of_bytes(std::string bytes) {
    const auto held = std::make_shared<std::string>(std::move(bytes));
    return {"", held->size(), [held](uint64_t offset, size_t length, std::string&) {
                return std::string_view(*held).substr(offset, length);
            }};
}

Blob Blob::of_file(const fs::path& path) { return of_file(path, 0, fs::file_size(path)); }

Blob Blob::of_file(const fs::path& path, uint64_t offset, uint64_t size) {
    return {path.filename(), size, [path, offset](uint64_t at, size_t length, std::string& buffer) {
                const std::optional<File> file = File::open_to_read(path);
                return file ? file->read(offset + at, length, buffer) : std::string_view();
            }};
}

Blob Blob::joined(std::vector<Blob> parts) {
    uint64_t size = 0;
    for (const Blob& part : parts) size += part.size;
    return {"", size, [parts = std::move(parts)](uint64_t offset, size_t length, std::string& buffer) {
                std::string whole;
                for (const Blob& part : parts) {
                    if (whole.empty() && offset + length <= part.size) return part.read(offset, length, buffer);
                    whole += part.read(offset, length - whole.size(), buffer);
                    offset -= std::min(offset, part.size);
                }
                return std::string_view(buffer = std::move(whole));
            }};
}

void BlobSink::take(const Blob& blob) {
    begin(blob.name, blob.size);
    std::string buffer;
    for (uint64_t offset = 0; offset < blob.size;) {
        const std::string_view piece = blob.read(offset, piece_size, buffer);
        if (piece.empty()) throw Error("{} was cut short while it was being read", blob.name);
        write(piece);
        offset += piece.size();
    }
    end();
}

void BlobSink::fit_pieces_to(const File& folder) {
    constexpr size_t largest_piece = 8 << 20;
    struct stat facts {};
    if (fstat(folder.checked_descriptor(), &facts) != 0) folder.fail("read");
    const size_t block = std::clamp<size_t>(static_cast<size_t>(facts.st_blksize), 1, largest_piece);
    piece_size = (piece_size + block - 1) / block * block;
}

FolderSink::FolderSink(const fs::path& folder, std::optional<uint64_t> reserve)
    : folder_(folder, O_RDONLY), space_(reserve), unfinished_(unique_name_in(folder)) {
    fit_pieces_to(folder_);
}

FolderSink::~FolderSink() {
    std::error_code absent;
    if (!finished_.empty()) fs::remove(unfinished_, absent);
}

void FolderSink::begin(const std::string& name, uint64_t size) {
    space_.require(folder_, size);
    finished_ = folder_.path() / name;
    file_ = File(unfinished_, O_WRONLY | O_CREAT | O_TRUNC);
}

void FolderSink::end() {
    file_.close();
    fs::rename(unfinished_, finished_);
    finished_.clear();
}

void HoldingSink::write(std::string_view piece) {
    constexpr size_t most_in_memory = 4 << 20;
    if (recent_.size() + piece.size() <= most_in_memory) {
        recent_.reserve(most_in_memory);
        recent_ += piece;
        return;
    }
    if (!file_) {
        file_ = std::make_shared<File>(unique_name_in(folder_), O_RDWR | O_CREAT | O_EXCL);
        fs::remove(file_->path());
    }
    space_.require(*file_, recent_.size() + piece.size());
    file_->append(recent_, piece);
    spilled_ = size() + piece.size();
    recent_.clear();
}

Blob HoldingSink::blob() {
    const auto read = [file = std::move(file_)](uint64_t offset, size_t length, std::string& buffer) {
        return file->read(offset, length, buffer);
    };
    return Blob::joined({{"", spilled_, read}, Blob::of_bytes(std::move(recent_))});
}

}  // namespace commtrail
