/* A preload that kills its process just before call number KILL_COUNT of the function KILL_AT. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void* counted(const char* function) {
    static atomic_long calls;
    const char* at = getenv("KILL_AT");
    const char* count = getenv("KILL_COUNT");
    if (at && count && strcmp(at, function) == 0 && ++calls == strtol(count, NULL, 10)) raise(SIGKILL);
    return dlsym(RTLD_NEXT, function);
}

size_t fwrite(const void* data, size_t size, size_t count, FILE* file) {
    return ((size_t(*)(const void*, size_t, size_t, FILE*))counted("fwrite"))(data, size, count, file);
}

int rename(const char* from, const char* to) {
    return ((int (*)(const char*, const char*))counted("rename"))(from, to);
}

int remove(const char* path) { return ((int (*)(const char*))counted("remove"))(path); }
