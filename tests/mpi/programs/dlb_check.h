/* What the balancer's test programs share. */
#pragma once

#include <commtrail/dlb.h>
#include <stdlib.h>

#define EXPECT(value, expected) expect((value), (expected), #value, __LINE__)
#define OK(call) EXPECT(call, COMMTRAIL_DLB_SUCCESS)

static inline void expect(int64_t value, int64_t expected, const char* text, int line) {
    if (value == expected) return;
    fprintf(stderr, "line %d: %s is %lld, not %lld\n", line, text, (long long)value, (long long)expected);
    exit(1);
}
