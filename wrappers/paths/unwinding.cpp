#include "wrappers/paths/unwinding.hpp"

#include <dlfcn.h>
#include <unwind.h>

#include <algorithm>
#include <atomic>

namespace commtrail {
namespace {

using Backtrace = int (*)(void** addresses, int room);

/// Ten times slower, but it remembers nothing.
int backtrace_as_exceptions_do(void** addresses, int room) {
    std::span<void*> rest(addresses, static_cast<size_t>(room));
    _Unwind_Backtrace(
        [](_Unwind_Context* context, void* data) {
            auto& free = *static_cast<std::span<void*>*>(data);
            if (free.empty() || _Unwind_GetIP(context) == 0) return _URC_END_OF_STACK;
            free.front() = reinterpret_cast<void*>(_Unwind_GetIP(context));
            free = free.subspan(1);
            return _URC_NO_REASON;
        },
        &rest);
    return room - static_cast<int>(rest.size());
}

/// libunwind also exports the names that C++ exceptions use. Were the back end linked to it, a libstdc++ that the back
/// end brings into a C program would bind to them, and a plugin's exceptions would meet two unwinders.
Backtrace load_libunwind() {
    // It locks a mutex so late in a thread's end that ThreadSanitizer crashes.
    if (dlsym(RTLD_DEFAULT, "__tsan_init") != nullptr) return backtrace_as_exceptions_do;
    void* library = dlopen("libunwind.so.8", RTLD_LAZY | RTLD_LOCAL);
    return library != nullptr ? reinterpret_cast<Backtrace>(dlsym(library, "unw_backtrace"))
                              : backtrace_as_exceptions_do;
}

std::atomic<bool> trusts_libunwind = true;

}  // namespace

void distrust_cached_frames() { trusts_libunwind = false; }

uint32_t fixed_frame_size([[maybe_unused]] Frame frame) {
#if defined(__x86_64__)
    struct Search {
        Frame inner;
        Frame outer{};
        uintptr_t base_pointer = 0;
        bool passed_inner = false;
    } search{frame};
    _Unwind_Backtrace(
        [](_Unwind_Context* context, void* data) {
            constexpr int rbp = 6;
            auto& state = *static_cast<Search*>(data);
            const Frame here{_Unwind_GetIP(context), _Unwind_GetCFA(context)};
            if (state.passed_inner) {
                state.outer = here;
                return _URC_END_OF_STACK;
            }
            state.passed_inner = here.return_address == state.inner.return_address && here.stack == state.inner.stack;
            if (state.passed_inner) state.base_pointer = _Unwind_GetGR(context, rbp);
            return _URC_NO_REASON;
        },
        &search);
    if (search.outer.stack <= frame.stack || search.outer.return_address == 0) return 0;
    const auto size = static_cast<uint32_t>(search.outer.stack - frame.stack);
    // A function that aligns its stack or calls alloca has to keep a frame pointer, just below its return address.
    const uintptr_t base = search.base_pointer;
    const bool keeps_frame_pointer = base >= frame.stack && base <= search.outer.stack - 16 && base % 8 == 0 &&
                                     reinterpret_cast<const uintptr_t*>(base)[1] == search.outer.return_address;
    if (!keeps_frame_pointer && outer_frame(frame, size).return_address == search.outer.return_address) return size;
#endif
    return 0;
}

std::span<const uintptr_t> return_addresses(uintptr_t first, std::span<uintptr_t> room) {
    static const Backtrace quick = load_libunwind();
    const Backtrace backtrace = trusts_libunwind ? quick : backtrace_as_exceptions_do;
    const auto end = room.begin() + backtrace(reinterpret_cast<void**>(room.data()), static_cast<int>(room.size()));
    const auto start = std::find(room.begin(), end, first);
    if (start != end) return {start, end};
    room[0] = first;
    return room.first(1);
}

}  // namespace commtrail
