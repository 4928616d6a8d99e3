// The symbols and the DWARF of one executable or shared library.
#pragma once

#include <filesystem>
#include <map>
#include <memory>

#include "output/model/definitions.hpp"

struct Dwfl;
struct Dwfl_Module;

namespace commtrail {

/// For each return address: its function, and then those that are inlined there, each inside the one before.
using FramesByOffset = std::map<uint64_t, std::vector<Site>>;

class DebugInformation {
public:
    explicit DebugInformation(const std::filesystem::path& file);

    bool is_open() const { return module_ != nullptr; }
    std::string build_id() const;
    /// Gives each frame what is known of its function, file and line. An unknown address gets no frame.
    void describe(FramesByOffset& frames);
    /// The same with the names of functions alone, for frames that have none yet.
    void name_from_symbols(FramesByOffset& frames);

private:
    std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
    Dwfl_Module* module_ = nullptr;
};

}  // namespace commtrail
