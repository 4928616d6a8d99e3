// Turns OTF2's error codes into exceptions, and keeps its messages off standard error.
#pragma once

#include <otf2/otf2.h>

#include <string_view>

namespace commtrail::otf2 {

/// While one of these lives, OTF2's messages go into the text of the next exception and are not printed.
class CapturedErrors {
public:
    CapturedErrors();
    ~CapturedErrors();
    CapturedErrors(const CapturedErrors&) = delete;
    CapturedErrors& operator=(const CapturedErrors&) = delete;
};

/// Throws an Error that reads `cannot ACTION: CAUSE`.
[[noreturn]] void fail(OTF2_ErrorCode code, std::string_view action);
/// Throws if OTF2 has reported an error on this thread that it did not return, as it does when closing a file.
void check_unreported(std::string_view action);

inline void check(OTF2_ErrorCode code, std::string_view action) {
    if (code != OTF2_SUCCESS) [[unlikely]]
        fail(code, action);
}

template <typename Handle>
Handle* check(Handle* handle, std::string_view action) {
    if (handle == nullptr) fail(OTF2_ERROR_INVALID, action);
    return handle;
}

}  // namespace commtrail::otf2
