/* Starts a program as an ordinary user with no privileges, and stays behind as root to tell how it ended.
 *
 * Descriptor 3 holds the user's id, its group, the folder and the variables, each ended by a NUL. Descriptor 4
 * holds the syscall filter. Descriptor 5 is told the program's process id, then its exit code.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ARGUMENTS = 3, FILTER, STATUS };

static void must(int succeeded, const char *what, const char *name) {
    if (!succeeded) {
        fprintf(stderr, "init: %s %s: %s\n", what, name, strerror(errno));
        _exit(1);
    }
}

static char *contents(int descriptor, size_t *size) {
    struct stat status;
    must(!fstat(descriptor, &status), "read", "settings");
    char *data = malloc(*size = status.st_size);
    must(data && read(descriptor, data, *size) == (ssize_t)*size, "read", "settings");
    return data;
}

static char *next(char *word) { return word + strlen(word) + 1; }

static void become(char **argv) {
    size_t size, filter_size;
    char *user = contents(ARGUMENTS, &size), *group = next(user), *folder = next(group);
    struct sock_fprog filter = {.filter = (void *)contents(FILTER, &filter_size)};
    filter.len = filter_size / sizeof *filter.filter;

    must(!close(ARGUMENTS) && !close(FILTER) && !close(STATUS), "close", "descriptors");
    for (int capability = 0; prctl(PR_CAPBSET_READ, capability) >= 0; capability++)
        must(!prctl(PR_CAPBSET_DROP, capability), "drop", "capabilities");
    must(setsid() >= 0 && !setgroups(0, NULL) && !setgid(atoi(group)) && !setuid(atoi(user)), "be", user);
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct none[2] = {{0}};
    must(!syscall(SYS_capset, &header, none) && !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "drop", "privileges");
    must(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter), "load", "filter");

    clearenv();
    for (char *variable = next(folder); variable < user + size; variable = next(variable)) putenv(variable);
    must(!chdir(folder), "Can't chdir to", folder);
    execvp(argv[0], argv);
    must(0, "execvp", argv[0]);
}

int main(int argc, char **argv) {
    int status;
    pid_t program = argc > 1 ? fork() : -1;
    must(program >= 0, "start", "a program");
    if (!program) become(argv + 1);
    close(STDIN_FILENO);
    dprintf(STATUS, "{\"child-pid\": %d}\n", program);
    while (waitpid(program, &status, 0) < 0) must(errno == EINTR, "wait for", argv[1]);
    dprintf(STATUS, "{\"exit-code\": %d}\n", WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
    return 0;
}
