/* Annotations for a trace: regions, counters, marks, and names for tags.
 *
 * There is no library to link. Untraced, each call tests one pointer. Names are copied, so they may be temporary. */
#ifndef COMMTRAIL_ANNOTATE_H
#define COMMTRAIL_ANNOTATE_H

#include <dlfcn.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What the tracer provides, under the name commtrail_annotations_v1. Programs use the functions below. */
struct commtrail_annotations {
    void (*region_begin)(const char* name);
    void (*region_end)(void);
    void (*value)(const char* name, int64_t value);
    void (*counter)(const char* name, double value);
    void (*mark)(const char* name);
    void (*name_tag)(int tag, const char* name);
};

/* Null when the program is not traced. A weak symbol would not do: a non-PIE link fixes it at zero. */
static inline const struct commtrail_annotations* commtrail_tracer(void) {
    static const struct commtrail_annotations* tracer;
    static int looked;
    if (__builtin_expect(!__atomic_load_n(&looked, __ATOMIC_ACQUIRE), 0)) {
        /* The null handle is RTLD_DEFAULT, which <dlfcn.h> names only under _GNU_SOURCE. */
        void* found = dlsym(0, "commtrail_annotations_v1");
        if (!found) (void)dlerror();
        __atomic_store_n(&tracer, (const struct commtrail_annotations*)found, __ATOMIC_RELAXED);
        __atomic_store_n(&looked, 1, __ATOMIC_RELEASE);
    }
    return __atomic_load_n(&tracer, __ATOMIC_RELAXED);
}

/* Opens a region on this thread. Regions nest. */
static inline __attribute__((always_inline)) void commtrail_region_begin(const char* name) {
    const struct commtrail_annotations* tracer = commtrail_tracer();
    if (tracer) tracer->region_begin(name);
}

/* Closes the innermost open region of this thread. */
static inline void commtrail_region_end(void) {
    const struct commtrail_annotations* tracer = commtrail_tracer();
    if (tracer) tracer->region_end();
}

/* Attaches a number to the innermost open region. */
static inline void commtrail_value(const char* name, int64_t value) {
    const struct commtrail_annotations* tracer = commtrail_tracer();
    if (tracer) tracer->value(name, value);
}

/* Records a sample of a quantity that viewers draw over time. */
static inline void commtrail_counter(const char* name, double value) {
    const struct commtrail_annotations* tracer = commtrail_tracer();
    if (tracer) tracer->counter(name, value);
}

/* Records a named instant. */
static inline void commtrail_mark(const char* name) {
    const struct commtrail_annotations* tracer = commtrail_tracer();
    if (tracer) tracer->mark(name);
}

/* Names a message tag for the whole trace. One rank's call is enough. */
static inline void commtrail_name_tag(int tag, const char* name) {
    const struct commtrail_annotations* tracer = commtrail_tracer();
    if (tracer) tracer->name_tag(tag, name);
}

#ifdef __cplusplus
}

namespace commtrail {

/* A region that lasts to the end of the scope. */
class ScopedRegion {
public:
    explicit __attribute__((always_inline)) ScopedRegion(const char* name) { commtrail_region_begin(name); }
    ~ScopedRegion() { commtrail_region_end(); }
    ScopedRegion(const ScopedRegion&) = delete;
    ScopedRegion& operator=(const ScopedRegion&) = delete;
};

}  // namespace commtrail
#endif

#endif
