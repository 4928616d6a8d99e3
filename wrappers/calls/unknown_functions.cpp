#include "wrappers/calls/unknown_functions.hpp"

#include <dlfcn.h>

#include <array>
#include <atomic>
#include <set>
#include <string>
#include <string_view>
#include <tuple>

#include "output/base/tell_user.hpp"
#include "wrappers/calls/call.hpp"
#include "wrappers/preload/dynamic_section.hpp"
#include "wrappers/preload/lookup.hpp"
#include "wrappers/runtime/tracer.hpp"

namespace commtrail {
namespace {

#define COMMTRAIL_NAME(name, role, is_query) #name,
constexpr const char* listed_names[] = {COMMTRAIL_FUNCTIONS(COMMTRAIL_NAME)};

void* mpi_library = nullptr;
std::atomic<bool> needs_warning[function_count];

void warn_of(const std::string& function) {
    const std::string text =
        "this build does not know the arguments of " + function + ", so its messages and handles are missing";
    recorder().define(journal::Defines::gap, GapCause{GapKind::left_out, text});
    tell_user("commtrail: " + text + "\n");
}

/// Each argument and result of these functions is an integer or a pointer, and so takes one register or one word of
/// the stack. A function ignores the words after its own.
using Word = uintptr_t;
using AnyFunction = Word (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);
using Words = std::array<Word, 14>;

[[gnu::noinline]] Word record_call(Function function, const Frame& frame, const Words& arguments) {
    const auto real = reinterpret_cast<AnyFunction>(real_functions[raw(function)]);
    Call call;
    if (!call.enter(function, frame)) return std::apply(real, arguments);
    // An error handler may throw through MPI.
    const struct Leaving {
        Call& call;
        ~Leaving() { call.leave(); }
    } leaving{call};
    if (needs_warning[raw(function)] && needs_warning[raw(function)].exchange(false))
        on_own_stack([&] { warn_of(listed_names[raw(function)]); });
    return std::apply(real, arguments);
}

template <Function function>
Word untyped_entry(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k, Word l,
                   Word m, Word n) {
    return record_call(function, COMMTRAIL_OWN_FRAME, {a, b, c, d, e, f, g, h, i, j, k, l, m, n});
}

struct UndeclaredRow {
    Function function;
    AnyFunction entry;
    bool is_query;
    bool has_wrapper;
};
#define COMMTRAIL_UNDECLARED(name, is_query, has_wrapper) \
    {Function::name, untyped_entry<Function::name>, (is_query) != 0, (has_wrapper) != 0},
constexpr UndeclaredRow undeclared_rows[] = {COMMTRAIL_UNDECLARED_ROWS(COMMTRAIL_UNDECLARED)};

/// MPI's language bindings and plugins refer to functions that the program does not use.
bool is_part_of_mpi(std::string_view path) {
    const std::string_view file = path.substr(path.rfind('/') + 1);
    return file.starts_with("libmpi") || file.starts_with("mca_") || file.starts_with("libmca_");
}

/// The MPI names that the program's modules need, each without the P of the profiling interface.
std::set<std::string> referenced_names() {
    std::set<std::string> names;
    for_each_module([&](const dl_phdr_info& module) {
        if (is_part_of_mpi(module.dlpi_name)) return;
        const DynamicSection dynamic(module);
        const char* const all_names = dynamic.names();
        for (const ElfW(Sym) & symbol : dynamic.symbols()) {
            if (symbol.st_shndx != SHN_UNDEF) continue;
            std::string_view name = all_names + symbol.st_name;
            if (name.starts_with('P')) name.remove_prefix(1);
            if (name.starts_with("MPI_") || name.starts_with("MPIX_")) names.emplace(name);
        }
    });
    return names;
}

}  // namespace

void bind_undeclared(void** wrappers, void* library) {
    mpi_library = library;
    for (const UndeclaredRow& row : undeclared_rows) {
        if (row.is_query && !tracer().settings.queries) continue;
        wrappers[raw(row.function)] = reinterpret_cast<void*>(row.entry);
        needs_warning[raw(row.function)] = row.has_wrapper;
    }
}

void warn_of_unlisted_functions() {
    on_own_stack([] {
        std::set<std::string> names = referenced_names();
        for (const char* listed : listed_names) names.erase(listed);
        for (const std::string& name : names) {
            // Constants and predefined callbacks have no second name.
            if (dlsym(mpi_library, ("P" + name).c_str()) != nullptr) warn_of(name);
        }
        if (!names.empty()) dlerror();
    });
}

}  // namespace commtrail
