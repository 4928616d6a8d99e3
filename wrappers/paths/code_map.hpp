// The modules of the process, with what unwinding needs of their files. Any thread may use it.
//
// It reads a module's memory only under the loader's lock, so the program may unload a module at any time.
#pragma once

#include <tsl/robin_map.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "output/model/definitions.hpp"
#include "wrappers/paths/frame_rule.hpp"
#include "wrappers/paths/loaded_module.hpp"

struct Elf;

namespace commtrail {

struct AddressRange {
    uintptr_t begin = 0;
    uintptr_t end = 0;

    bool holds(uintptr_t address) const { return address - begin < end - begin; }
};

/// A module, and its file as it was when the module was first used. The file stays mapped if it is replaced.
class CodeModule {
public:
    explicit CodeModule(const LoadedModule& loaded);
    ~CodeModule();
    CodeModule(const CodeModule&) = delete;
    CodeModule& operator=(const CodeModule&) = delete;

    bool is_same_as(const LoadedModule& loaded) const;
    const Module& identity();
    /// Empty if the file had been replaced already.
    std::span<const char> image();
    /// Only while a CodeMap lives.
    FrameRule rule_at(uintptr_t address);
    /// From the start of the function that holds `address` to the start of the next. Empty if that is not known.
    AddressRange function_at(uintptr_t address);

    const std::string name;  ///< The loader's. Empty for the program itself.
    const uintptr_t bias;
    const AddressRange range;
    const bool is_tracer;
    const bool is_libc;
    std::atomic<ModuleId> id = ModuleId::none;  ///< In the journal, once it is defined there.

private:
    void open();
    void map_file(const std::string& path);

    const std::string loaded_build_id_;
    bool is_open_ = false;
    Module identity_;
    std::span<char> mapping_;
    Elf* elf_ = nullptr;
    Dwarf_CFI_s* frame_information_ = nullptr;
    tsl::robin_map<uintptr_t, FrameRule> rules_;
};

/// A return address. For an instruction that was interrupted, its address plus one.
struct CodeAddress {
    std::shared_ptr<CodeModule> module;  ///< Null for generated code.
    uintptr_t address = 0;
};

/// The modules that are loaded now. While one of these lives, other threads and `fork` wait, but one thread may have
/// several. Block signals first: a handler that called MPI would find the map half changed.
class CodeMap {
public:
    CodeMap();

    CodeAddress locate(uintptr_t address) const;
    /// By address.
    const std::vector<std::shared_ptr<CodeModule>>& modules() const { return *modules_; }

private:
    std::unique_lock<std::recursive_mutex> lock_;
    const std::vector<std::shared_ptr<CodeModule>>* modules_;
};

}  // namespace commtrail
