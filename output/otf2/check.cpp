#include "output/otf2/check.hpp"

#include <cstdarg>
#include <mutex>
#include <utility>

#include "output/base/error.hpp"

namespace commtrail::otf2 {
namespace {

// OTF2 reports an error again at each level that it passes. The first report has the cause.
thread_local OTF2_ErrorCode first_error = OTF2_SUCCESS;

std::mutex capture_mutex;
int captures = 0;
OTF2_ErrorCallback earlier_callback = nullptr;

OTF2_ErrorCode remember(void*, const char*, uint64_t, const char*, OTF2_ErrorCode code, const char*, va_list) {
    if (first_error == OTF2_SUCCESS && code > OTF2_SUCCESS) first_error = code;
    return code;
}

}  // namespace

CapturedErrors::CapturedErrors() {
    const std::lock_guard lock(capture_mutex);
    first_error = OTF2_SUCCESS;
    if (captures++ == 0) earlier_callback = OTF2_Error_RegisterCallback(remember, nullptr);
}

CapturedErrors::~CapturedErrors() {
    const std::lock_guard lock(capture_mutex);
    if (--captures == 0) OTF2_Error_RegisterCallback(earlier_callback, nullptr);
}

void fail(OTF2_ErrorCode code, std::string_view action) {
    const OTF2_ErrorCode cause = std::exchange(first_error, OTF2_SUCCESS);
    throw Error("cannot {}: {}", action, OTF2_Error_GetDescription(cause == OTF2_SUCCESS ? code : cause));
}

void check_unreported(std::string_view action) { check(first_error, action); }

}  // namespace commtrail::otf2
