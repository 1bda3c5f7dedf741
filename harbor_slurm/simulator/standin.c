/* A stand-in libnvidia-ml.so.1 for simulated machines. It plays back nvml.answers (see answers.py), which it
 * finds beside itself, and locks one byte of nvml.clients for each GPU that it has open.
 * standin.py appends one FUNCTION line for each export. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <search.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { UNINITIALIZED = 1, NOT_SUPPORTED = 3, INSUFFICIENT_SIZE = 7, DRIVER_NOT_LOADED = 9, UNSIGNED_LONG_LONG = 3 };
struct field { uint32_t id, scope; int64_t timestamp, latency; uint32_t type, code; uint64_t value; };

static char answers_path[4200], clients_path[4200], hang[100], *text;
static struct stat loaded;
static struct hsearch_data answers;
static long microseconds;
static int clients = -1, users;

static int load(void) {
    struct stat now;
    if (!answers_path[0]) {
        Dl_info self;
        dladdr((void *)load, &self);
        int folder = strrchr(self.dli_fname, '/') - self.dli_fname;
        snprintf(answers_path, sizeof answers_path, "%.*s/nvml.answers", folder, self.dli_fname);
        snprintf(clients_path, sizeof clients_path, "%.*s/nvml.clients", folder, self.dli_fname);
    }
    if (stat(answers_path, &now)) return 0;
    if (text && now.st_ino == loaded.st_ino && !memcmp(&now.st_mtim, &loaded.st_mtim, sizeof now.st_mtim)) return 1;
    int fd = open(answers_path, O_RDONLY);
    if (fd < 0 || fstat(fd, &loaded)) return 0;
    if (text) hdestroy_r(&answers);
    free(text);
    text = calloc(1, loaded.st_size + 1);
    ssize_t size = read(fd, text, loaded.st_size);
    close(fd);
    if (size <= 0) return 0;
    memset(&answers, 0, sizeof answers);
    hcreate_r(8192, &answers);
    char *rest = text, *line = strsep(&rest, "\n");
    sscanf(line, "%ld %99s", &microseconds, hang);
    while ((line = strsep(&rest, "\n")) && *line) {
        ENTRY entry, *stored;
        entry.key = strsep(&line, " ");
        entry.data = line;
        hsearch_r(entry, ENTER, &stored, &answers);
    }
    return 1;
}

static int nibble(char digit) { return digit <= '9' ? digit - '0' : digit - 'a' + 10; }

static int play(const char *name, uintptr_t handle, unsigned first, unsigned second, void **outputs) {
    char key[200], *at;
    ENTRY wanted = {key, NULL}, *found;
    snprintf(key, sizeof key, "%s:%lu:%u:%u", name, (unsigned long)handle, first, second);
    if (!hsearch_r(wanted, FIND, &found, &answers)) return NOT_SUPPORTED;
    int code = strtol(found->data, &at, 10);
    while (!code && *at++ == ' ')
        for (unsigned char *byte = *outputs++; *at && *at != ' '; at += 2) *byte++ = nibble(at[0]) << 4 | nibble(at[1]);
    return code;
}

static int call(const char *name, int handles, int numbers, void **arguments) {
    if (!load()) return DRIVER_NOT_LOADED;
    while ((!strcmp(hang, "*") || !strcmp(hang, name)) && load()) usleep(20000);
    if (microseconds) usleep(microseconds);
    int starts = !strcmp(name, "nvmlInitWithFlags");
    if (!starts && !users) return UNINITIALIZED;

    uintptr_t handle = handles ? (uintptr_t)arguments[0] : 0;
    static uintptr_t sampled;
    if (!strcmp(name, "nvmlGpmSampleGet")) sampled = handle;
    if (!strcmp(name, "nvmlGpmMetricsGet")) handle = sampled;
    if (strstr(name, "RunningProcesses") && !arguments[2]) { /* the caller first asks how many there are */
        char room[4096];
        int code = play(name, handle, 0, 0, (void *[]){arguments[1], room});
        return code ? code : *(unsigned *)arguments[1] ? INSUFFICIENT_SIZE : 0;
    }
    unsigned first = numbers > 0 ? (uintptr_t)arguments[handles] : 0;
    unsigned second = numbers > 1 ? (uintptr_t)arguments[handles + 1] : 0;
    int code = play(name, handle, first, second, arguments + handles + numbers);
    if (code) return code;
    if (starts && !users++) {
        clients = open(clients_path, O_RDONLY);
    } else if (!strcmp(name, "nvmlShutdown") && !--users) {
        close(clients);
    } else if (!strcmp(name, "nvmlDeviceGetHandleByIndex_v2")) {
        struct flock in_use = {.l_type = F_RDLCK, .l_start = *(uint64_t *)arguments[1] - 1, .l_len = 1};
        fcntl(clients, F_OFD_SETLKW, &in_use);
    } else if (!strcmp(name, "nvmlDeviceGetFieldValues")) {
        struct field *field = arguments[2];
        for (unsigned left = (uintptr_t)arguments[1]; left--; field++) {
            void *value = &field->value;
            field->type = UNSIGNED_LONG_LONG;
            field->code = play("field", handle, field->id, field->scope, &value);
        }
    }
    return 0;
}

/* Every argument of these functions is an integer or a pointer, so one prototype serves them all. */
#define FUNCTION(name, handles, numbers) \
    int name(void *a, void *b, void *c, void *d, void *e) { \
        void *arguments[] = {a, b, c, d, e}; \
        return call(#name, handles, numbers, arguments); \
    }
