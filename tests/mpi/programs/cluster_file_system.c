/* A preload that answers as the file systems of clusters do.
 *
 * FS_HOST is the name of the node. With FS_LOCKS=local the node sees no lock of another, as on BeeGFS and on Lustre
 * with localflock; with FS_LOCKS=none there are no locks, as with noflock. Files under the path FS_NO_MAPPINGS cannot
 * be mapped shared and writable. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int gethostname(char* name, size_t size) {
    const char* host = getenv("FS_HOST");
    if (!host) return ((int (*)(char*, size_t))dlsym(RTLD_NEXT, "gethostname"))(name, size);
    snprintf(name, size, "%s", host);
    return 0;
}

int fcntl(int descriptor, int command, ...) {
    va_list rest;
    va_start(rest, command);
    struct flock* range = va_arg(rest, struct flock*);
    va_end(rest);
    const char* locks = command == F_OFD_GETLK || command == F_OFD_SETLK ? getenv("FS_LOCKS") : NULL;
    if (!locks) return ((int (*)(int, int, ...))dlsym(RTLD_NEXT, "fcntl"))(descriptor, command, range);
    if (strcmp(locks, "none") == 0) {
        errno = ENOSYS;
        return -1;
    }
    if (command == F_OFD_GETLK) range->l_type = F_UNLCK;
    return 0;
}

static int is_under(const char* folder, int descriptor) {
    char handle[32];
    char path[1024] = "";
    snprintf(handle, sizeof handle, "/proc/self/fd/%d", descriptor);
    return folder && readlink(handle, path, sizeof path - 1) > 0 && strncmp(path, folder, strlen(folder)) == 0;
}

void* mmap(void* address, size_t size, int access, int flags, int descriptor, off_t offset) {
    if ((access & PROT_WRITE) && (flags & MAP_SHARED) && is_under(getenv("FS_NO_MAPPINGS"), descriptor)) {
        errno = ENOSYS;
        return MAP_FAILED;
    }
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): dlsym may itself need a mapping. */
    return (void*)syscall(SYS_mmap, address, size, access, flags, descriptor, offset);
}
