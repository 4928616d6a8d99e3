#include "wrappers/unwinding.hpp"

#include <dlfcn.h>
#include <unwind.h>

#include <algorithm>

#include "wrappers/recorder.hpp"

namespace commtrail {
namespace {

using Backtrace = int (*)(void** addresses, int room);

/// libunwind also exports the names that C++ exceptions use. Were the back end linked to it, a libstdc++ that the back
/// end brings into a C program would bind to them, and a plugin's exceptions would meet two unwinders.
Backtrace load_libunwind() {
    void* library = dlopen("libunwind.so.8", RTLD_LAZY | RTLD_LOCAL);
    if (library != nullptr) return reinterpret_cast<Backtrace>(dlsym(library, "unw_backtrace"));
    tell_user("commtrail: calls get their innermost site only: " + std::string(dlerror()) + "\n");
    return [](void**, int) { return 0; };
}

}  // namespace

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
    static const Backtrace backtrace = load_libunwind();
    const auto end = room.begin() + backtrace(reinterpret_cast<void**>(room.data()), static_cast<int>(room.size()));
    const auto start = std::find(room.begin(), end, first);
    if (start != end) return {start, end};
    room[0] = first;
    return room.first(1);
}

}  // namespace commtrail
