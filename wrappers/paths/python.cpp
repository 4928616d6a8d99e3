#include "wrappers/paths/python.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>

#include "wrappers/paths/unwinding.hpp"

// These are null in a process without Python.
#pragma GCC visibility push(default)
extern "C" {
[[gnu::weak]] extern const unsigned long Py_Version;
[[gnu::weak]] const char* PyGILState_GetThisThreadState();
[[gnu::weak]] int PyCode_Addr2Line(const char* code, int offset);
[[gnu::weak]] ssize_t PyUnicode_GetLength(const char* text);
[[gnu::weak]] char32_t* PyUnicode_AsUCS4(const char* text, char32_t* into, ssize_t room, int adds_null);
/// Only a free-threaded build has this one, and its objects are laid out differently.
[[gnu::weak]] void _Py_DecRefShared(void*);
}
#pragma GCC visibility pop

namespace commtrail::python {
namespace {

/// The offsets of members in CPython's structures, which change only with the minor version.
struct Layout {
    unsigned long minor;
    size_t thread_frame;  ///< PyThreadState: current_frame, or cframe.
    int c_frame_frame;    ///< _PyCFrame: current_frame. Negative where there is no such structure.
    size_t frame_code;    ///< _PyInterpreterFrame: f_code or f_executable.
    size_t frame_previous;
    size_t frame_owner;
    size_t code_first_line;  ///< PyCodeObject.
    size_t code_instructions;
    size_t text_size;  ///< Of PyASCIIObject, which the characters follow.
};
constexpr std::array<Layout, 5> layouts{{
    {11, 56, 8, 32, 48, 69, 72, 184, 48},
    {12, 56, 0, 0, 8, 70, 68, 192, 40},
    {13, 72, -1, 0, 8, 70, 68, 200, 40},
    {14, 72, -1, 0, 8, 74, 68, 208, 40},
    {15, 72, -1, 0, 8, 74, 68, 208, 40},
}};
// These are the same in all of them.
constexpr size_t frame_instruction = 56;
constexpr size_t code_file = 112;
constexpr size_t code_name = 128;
constexpr size_t text_length = 16;
constexpr size_t text_flags = 32;
constexpr char is_compact = 1 << 5;
constexpr char first_owner_without_code = 3;
constexpr uintptr_t reference_tag = 3;

const Layout* const layout = []() -> const Layout* {
    if (&Py_Version == nullptr || _Py_DecRefShared != nullptr) return nullptr;
    const auto is_running = [](const Layout& each) { return Py_Version >> 16 == 0x300 + each.minor; };
    const auto* found = std::find_if(layouts.begin(), layouts.end(), is_running);
    return found != layouts.end() ? found : nullptr;
}();

template <typename Value = const char*>
Value member(const char* structure, size_t offset) {
    Value value;
    std::memcpy(&value, structure + offset, sizeof value);
    return value;
}

/// Calls `visit(code, instruction)` for each frame, from the innermost outwards.
void for_each_frame(auto&& visit) {
    const char* thread = PyGILState_GetThisThreadState();
    const char* frame = thread != nullptr ? member(thread, layout->thread_frame) : nullptr;
    if (frame != nullptr && layout->c_frame_frame >= 0)
        frame = member(frame, static_cast<size_t>(layout->c_frame_frame));
    for (size_t depth = 0; frame != nullptr && depth < deepest_path; ++depth) {
        const auto* code = reinterpret_cast<const char*>(member<uintptr_t>(frame, layout->frame_code) & ~reference_tag);
        if (frame[layout->frame_owner] < first_owner_without_code) visit(code, member(frame, frame_instruction));
        frame = member(frame, layout->frame_previous);
    }
}

/// The last bytes of a short or ASCII text, and some bytes of any other.
uint64_t end_of_text(const char* text) {
    const size_t length = (text[text_flags] & is_compact) != 0 ? member<size_t>(text, text_length) : 0;
    return member<uint64_t>(text, layout->text_size + length - sizeof(uint64_t));
}

/// Python's own conversion to UTF-8 allocates, and so needs the GIL.
std::string text_of(const char* object) {
    std::u32string characters(static_cast<size_t>(PyUnicode_GetLength(object)), 0);
    PyUnicode_AsUCS4(object, characters.data(), static_cast<ssize_t>(characters.size()), 0);
    const auto is_surrogate = [](char32_t each) { return each >= 0xd800 && each < 0xe000; };
    std::replace_if(characters.begin(), characters.end(), is_surrogate, U'\ufffd');
    return std::filesystem::path(characters).string();
}

}  // namespace

bool is_part_of_interpreter(const CodeModule& module) {
    if (layout == nullptr) return false;
    const auto is_in_name = [&](const char* part) { return module.name.find(part) != std::string::npos; };
    constexpr std::array bridges{"/mpi4py/", "/_ctypes.", "/_cffi_backend.", "/libffi"};
    return module.range.holds(reinterpret_cast<uintptr_t>(PyCode_Addr2Line)) ||
           std::any_of(bridges.begin(), bridges.end(), is_in_name);
}

uint64_t hash_frames(uint64_t seed) {
    const auto mix = [&](uint64_t word) {
        seed = (seed ^ word) * 0x9e3779b97f4a7c15;
        seed ^= seed >> 32;
    };
    for_each_frame([&](const char* code, const char* instruction) {
        // New code may take the address of code that was freed, so the address alone does not tell them apart.
        mix(reinterpret_cast<uintptr_t>(instruction));
        mix(end_of_text(member(code, code_file)) + 3 * end_of_text(member(code, code_name)) +
            (uint64_t{member<uint32_t>(code, layout->code_first_line)} << 48));
    });
    return seed;
}

std::vector<Site> frames() {
    std::vector<Site> path;
    for_each_frame([&](const char* code, const char* instruction) {
        const int line = PyCode_Addr2Line(code, static_cast<int>(instruction - code - layout->code_instructions));
        Site site{.function = text_of(member(code, code_name)),
                  .file = text_of(member(code, code_file)),
                  .line = static_cast<uint32_t>(std::max(line, 0))};
        if (!site.file.ends_with("/python/commtrail.py")) path.push_back(std::move(site));
    });
    return path;
}

}  // namespace commtrail::python
