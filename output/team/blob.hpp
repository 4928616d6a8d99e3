// Bytes on their way to or from a collector, and the places that take them.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "output/base/file.hpp"

namespace commtrail {

struct Blob {
    static Blob of_bytes(std::string bytes);
    /// The whole file, under its own name.
    static Blob of_file(const std::filesystem::path& path);
    /// The file is open only during a read, since there may be more blobs than descriptors.
    static Blob of_file(const std::filesystem::path& path, uint64_t offset, uint64_t size);
    static Blob joined(std::vector<Blob> parts);

    /// Fewer bytes than `length` at the end, and where a file is missing or cut short.
    std::string_view read(uint64_t offset, uint64_t length, std::string& buffer) const {
        return offset < size ? source(offset, std::min(length, size - offset), buffer) : std::string_view();
    }

    std::string name{};
    uint64_t size = 0;
    std::function<std::string_view(uint64_t offset, size_t length, std::string& buffer)> source{};
};

/// Takes blobs, one after another and piece by piece. Failures are Errors.
class BlobSink {
public:
    virtual ~BlobSink() = default;
    virtual void begin(const std::string& /*name*/, uint64_t /*size*/) {}
    virtual void write(std::string_view piece) = 0;
    virtual void end() {}

    /// Takes a blob of this process.
    void take(const Blob& blob);

    size_t piece_size = 1 << 20;

protected:
    /// Makes a piece a whole number of the blocks of `folder`'s file system.
    void fit_pieces_to(const File& folder);
};

/// Makes each blob a file, which appears under its name once it is whole.
class FolderSink : public BlobSink {
public:
    FolderSink(const std::filesystem::path& folder, std::optional<uint64_t> reserve);
    ~FolderSink() override;

    void begin(const std::string& name, uint64_t size) override;
    void write(std::string_view piece) override { file_.append(piece); }
    void end() override;

private:
    File folder_;
    SpaceWatch space_;
    std::filesystem::path unfinished_;
    std::filesystem::path finished_;
    File file_;
};

/// Holds bytes for later: a few MB in memory, and the rest in a file without a name.
class HoldingSink : public BlobSink {
public:
    HoldingSink(std::filesystem::path folder, std::optional<uint64_t> reserve)
        : folder_(std::move(folder)), space_(reserve) {}

    void write(std::string_view piece) override;
    uint64_t size() const { return spilled_ + recent_.size(); }
    /// Call it once, at the end.
    Blob blob();

private:
    std::filesystem::path folder_;
    SpaceWatch space_;
    std::shared_ptr<File> file_;
    uint64_t spilled_ = 0;
    std::string recent_;
};

}  // namespace commtrail
