// Finds the process's MPI at its first call, opens the back end built for it, and fills the jump table.
//
// This library is loaded into every process that the user starts, and so uses libc alone.
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "wrappers/preload/absent.hpp"
#include "wrappers/preload/backend.hpp"
#include "wrappers/preload/dynamic_section.hpp"
#include "wrappers/preload/jumps.hpp"
#include "wrappers/preload/lookup.hpp"
#include "wrappers/preload/patcher.hpp"
#include "wrappers/preload/redirect.hpp"
#include "wrappers/preload/standard_error.hpp"
#include "wrappers/runtime/own_stack.hpp"

namespace commtrail {
namespace {

pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
char starting_directory[PATH_MAX];
char own_path[PATH_MAX];
Backend backend;
bool has_asan_without_cxx = false;

/// The program may change all this before it starts MPI.
void remember_start() {
    static bool is_done = false;
    if (std::exchange(is_done, true)) return;
    remember_standard_error();
    has_asan_without_cxx =
        dlsym(RTLD_DEFAULT, "__asan_init") != nullptr && dlsym(RTLD_DEFAULT, "__cxa_begin_catch") == nullptr;
    Dl_info self;
    if (getcwd(starting_directory, sizeof starting_directory) == nullptr) starting_directory[0] = '\0';
    if (dladdr(own_path, &self) == 0 || realpath(self.dli_fname, own_path) == nullptr) own_path[0] = '\0';
}

[[gnu::constructor]] void on_load() {
    const int earlier_errno = errno;
    remember_start();
    clear_weak_references();
    start_redirecting();
    dlerror();
    errno = earlier_errno;
}

const char* soname_of(void* library) {
    link_map* map = nullptr;
    dlinfo(library, RTLD_DI_LINKMAP, &map);
    const DynamicSection dynamic(map->l_addr, map->l_ld);
    return dynamic.number(DT_SONAME) != 0 ? dynamic.names() + dynamic.number(DT_SONAME) : map->l_name;
}

/// AddressSanitizer intercepts these functions, and looks for the real ones only as the process starts. In a C or
/// Fortran program it finds none, and would end the process at the back end's first exception.
void bypass_asan_in_exceptions(void* backend_module) {
    Patcher patcher;
    for (const char* function : {"__cxa_throw", "__cxa_rethrow_primary_exception"}) {
        // A handle does not search the libraries that the program started with.
        const auto real = reinterpret_cast<uintptr_t>(dlsym(backend_module, function));
        for_each_module([&](const dl_phdr_info& module) {
            DynamicSection(module).for_each_reference(true,
                                                      [&](const char* name, const auto&, const uintptr_t* reference) {
                                                          if (real != 0 && std::strcmp(name, function) == 0)
                                                              patcher.write(reference, real);
                                                      });
        });
    }
}

/// MPICH, Intel MPI, MVAPICH and Cray MPICH share a binary interface, under many names. Its mpi.h refers to this
/// symbol.
bool has_mpich_interface(const char* soname) {
    return dlsym(backend.library, "MPIR_Dup_fn") != nullptr && std::strstr(soname, "mpi_abi") == nullptr;
}

void open_backend() {
    const char* soname = soname_of(backend.library);
    const char* own_file = std::strrchr(own_path, '/');
    const int folder_length = own_file != nullptr ? static_cast<int>(own_file - own_path) : 0;
    char path[2 * PATH_MAX];
    std::snprintf(path, sizeof path, "%.*s/commtrail/backend-for-%s", folder_length, own_path, soname);
    if (access(path, F_OK) != 0 && has_mpich_interface(soname))
        std::snprintf(path, sizeof path, "%.*s/commtrail/mpich/backend.so", folder_length, own_path);
    // In the global scope, the back end's libraries could take over names that the program uses.
    void* module = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    const auto attach =
        reinterpret_cast<AttachBackend>(module != nullptr ? dlsym(module, attach_backend_name) : nullptr);
    const char* why = attach == nullptr ? dlerror() : "it belongs to another release";
    backend.version = VERSION;
    backend.starting_directory = starting_directory;
    backend.standard_error = standard_error;
    if (attach != nullptr && has_asan_without_cxx) bypass_asan_in_exceptions(module);
    if (attach != nullptr && attach(backend)) return duplicate_standard_error();
    const bool exists = access(path, F_OK) == 0;
    dprintf(standard_error(),
            "commtrail: not tracing: no back end for %s%s%s%s. Build one with './configure MPICC=THIS_MPICC && make "
            "install'.\n",
            soname, exists ? " (" : "", exists ? why : "", exists ? ")" : "");
}

void fill(size_t slot, void* target) { __atomic_store_n(&commtrail_slots[slot], target, __ATOMIC_RELEASE); }

void attach_to_mpi() {
    Dl_info init;
    if (dladdr(find_anywhere("PMPI_Init"), &init) == 0) return;
    backend.library = dlopen(init.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (backend.library == nullptr) return;
    const char* name = profiling_names;
    for (size_t i = 0; i < function_count; ++i, name += std::strlen(name) + 1)
        backend.real[i] = dlsym(backend.library, name);
    open_backend();

    name = profiling_names;
    for (size_t i = 0; i < function_count; ++i, name += std::strlen(name) + 1) {
        if (backend.real[i] == nullptr) continue;
        void* const profiled = backend.wrappers[i] != nullptr ? backend.wrappers[i] : backend.real[i];
        // Another tool that comes after this one gets the call first. It is recorded when that tool passes it on.
        void* const next = dlsym(RTLD_NEXT, name + 1);
        const bool is_mpis_own = next == backend.real[i] || next == commtrail_jumps[2 * i + 1];
        const bool is_a_tool = next != nullptr && !is_mpis_own && module_of(next) != init.dli_fbase;
        fill(2 * i, is_a_tool ? next : profiled);
        fill(2 * i + 1, profiled);
    }
    hide_unused_exports();
    clear_weak_references();
}

void ignore() {}

/// A program without MPI may find these names in the preload, and ask whether MPI is initialised.
int answer_no(int* flag) {
    *flag = 0;
    return 0;
}

int refuse() { return 1; }

void* annotation_target(size_t index) {
    void* targets[slot_count - first_annotation_slot];
    static_assert(sizeof targets == sizeof backend.annotations);
    std::memcpy(targets, &backend.annotations, sizeof targets);
    if (backend.library == nullptr) return reinterpret_cast<void*>(ignore);  // It may yet be loaded.
    fill(first_annotation_slot + index, targets[index] != nullptr ? targets[index] : reinterpret_cast<void*>(ignore));
    return commtrail_slots[first_annotation_slot + index];
}

/// For a slot that the MPI library, if there is one, has no PMPI_ function for.
void* other_target(size_t slot) {
    const bool is_fortran = slot >= first_fortran_slot;
    const char* name = is_fortran ? fortran_symbols[slot - first_fortran_slot] : profiling_names;
    for (size_t i = 0; !is_fortran && i < slot / 2; ++i) name += std::strlen(name) + 1;
    if (!is_fortran && slot % 2 == 0) ++name;
    if (void* target = find_anywhere(name)) {
        if (is_fortran && backend.wrap_fortran != nullptr)
            target = backend.wrap_fortran(slot - first_fortran_slot, target);
        fill(slot, target);
        return target;
    }
    if (std::strstr(name, "MPI_Initialized") != nullptr || std::strstr(name, "MPI_Finalized") != nullptr) {
        return reinterpret_cast<void*>(answer_no);
    }
    dprintf(standard_error(), "commtrail: the program called %s, which none of its libraries has\n", name);
    return reinterpret_cast<void*>(refuse);
}

void* target_of(size_t slot) {
    remember_start();  // A library's constructor may call MPI before ours has run.
    if (backend.library == nullptr) attach_to_mpi();
    if (commtrail_slots[slot] != nullptr) return commtrail_slots[slot];
    return slot >= first_annotation_slot ? annotation_target(slot - first_annotation_slot) : other_target(slot);
}

}  // namespace

void* commtrail_resolve(void** slot) {
    return on_own_stack([&] {
        pthread_mutex_lock(&mutex);
        void* const target = target_of(static_cast<size_t>(slot - commtrail_slots));
        dlerror();
        pthread_mutex_unlock(&mutex);
        return target;
    });
}

}  // namespace commtrail

/// The MPI library's own definition of `name`, for the calls of Commtrail that no trace should have.
extern "C" [[gnu::visibility("default")]] void* commtrail_untraced(const char* name) noexcept {
    void* const library = commtrail::backend.library;
    return library != nullptr ? dlsym(library, name) : commtrail::find_anywhere(name);
}

/// Another module may be loaded at the same address, so what is known of call sites has to be looked up again.
static void forget_addresses() {
    if (commtrail::backend.module_unloaded != nullptr) commtrail::on_own_stack(commtrail::backend.module_unloaded);
}

extern "C" [[gnu::visibility("default")]] int dlclose(void* handle) noexcept {
    const int result = reinterpret_cast<int (*)(void*)>(dlsym(RTLD_NEXT, "dlclose"))(handle);
    forget_addresses();
    return result;
}

/// The start-up code of each shared library calls this hook of gprof, if it exists: under the loader's lock, after
/// relocation, and before the library's constructors.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" [[gnu::visibility("default")]] void __gmon_start__() {
    const int earlier_errno = errno;
    commtrail::redirect_in_new_modules();
    forget_addresses();  // UCX redirects the program's dlclose, and so past ours.
    errno = earlier_errno;
}

/// The linker sends a failed assertion of libstdc++ here.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[noreturn]] void __wrap__ZSt21__glibcxx_assert_failPKciS0_S0_() { std::abort(); }
