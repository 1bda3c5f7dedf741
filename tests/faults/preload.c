/* For Harbor's programs on a lab node: a simulated clock that can be set, and a record of what was flushed. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define REAL(name) static __typeof__(name) *real; if (!real) real = dlsym(RTLD_NEXT, #name)

static int64_t none;
static volatile int64_t *ahead = &none; /* seconds */

__attribute__((constructor)) static void map_the_clock(void) {
    int file = open(getenv("LAB_CLOCK") ?: "/mnt/clock", O_RDONLY);
    if (file < 0) return;
    ahead = mmap(0, sizeof none, PROT_READ, MAP_SHARED, file, 0);
    close(file);
}

int clock_gettime(clockid_t clock, struct timespec *now) {
    REAL(clock_gettime);
    int failed = real(clock, now);
    if (clock == CLOCK_REALTIME) now->tv_sec += *ahead;
    return failed;
}

int gettimeofday(struct timeval *restrict now, void *restrict zone) {
    REAL(gettimeofday);
    int failed = real(now, zone);
    now->tv_sec += *ahead;
    return failed;
}

int stat64(const char *restrict path, struct stat64 *restrict info) {
    REAL(stat64);
    int failed = real(path, info);
    info->st_mtime += *ahead;
    return failed;
}

int fstat64(int file, struct stat64 *info) {
    REAL(fstat64);
    int failed = real(file, info);
    info->st_mtime += *ahead;
    return failed;
}

/* A simulated power cut spares what has the sticky bit. */
int fsync(int file) {
    REAL(fsync);
    struct stat64 info;
    if (!fstat64(file, &info)) fchmod(file, info.st_mode | S_ISVTX);
    return real(file);
}
