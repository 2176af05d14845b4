/* Starts a program as an ordinary user with no privileges, and stays behind as root to end all that it starts.
 *
 * Descriptor 3 holds the user's id, its real group, the folder and the variables, each ended by a NUL. Descriptor 4
 * holds the syscall filter. Descriptor 5 is told this process's id, then the program's exit code.
 * SIGTERM is passed on to the program. SIGQUIT kills it, with all that it started.
 */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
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
    uid_t id = atoi(user);

    for (int descriptor = 0; descriptor <= STATUS; descriptor++) /* /dev/stdout can be opened only by its owner. */
        must(descriptor < ARGUMENTS ? !fchown(descriptor, id, id) : !close(descriptor), "hand over", "descriptors");
    for (int capability = 0; prctl(PR_CAPBSET_READ, capability) >= 0; capability++)
        must(!prctl(PR_CAPBSET_DROP, capability), "drop", "capabilities");
    must(setsid() > 0 && !setgroups(0, NULL) && !setresgid(atoi(group), id, id) && !setresuid(id, id, id), "be", user);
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

/* Their own children then become ours, and their turn comes next. */
static void kill_children(void) {
    DIR *processes = opendir("/proc");
    must(processes != NULL, "list", "/proc");
    for (struct dirent *entry; (entry = readdir(processes));) {
        int pid = atoi(entry->d_name);
        siginfo_t unused;
        if (pid > 0 && !waitid(P_PID, pid, &unused, WEXITED | WNOHANG | WNOWAIT | __WALL)) kill(pid, SIGKILL);
    }
    closedir(processes);
}

int main(int argc, char **argv) {
    sigset_t awaited, usual;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGTERM);
    sigaddset(&awaited, SIGQUIT);
    sigprocmask(SIG_BLOCK, &awaited, &usual);
    must(argc > 1 && !prctl(PR_SET_CHILD_SUBREAPER, 1), "adopt", "orphans");
    pid_t program = fork();
    must(program >= 0, "start", argv[1]);
    if (!program) {
        sigprocmask(SIG_SETMASK, &usual, NULL);
        become(argv + 1);
    }
    close(STDIN_FILENO);
    dprintf(STATUS, "{\"child-pid\": %d}\n", getpid());

    for (int ending = 0, status;;) {
        const struct timespec soon = {0, 10 * 1000 * 1000};
        int received = sigtimedwait(&awaited, NULL, ending ? &soon : NULL);
        ending |= received == SIGQUIT;
        if (received == SIGTERM && program) kill(program, SIGTERM);
        pid_t ended;
        while ((ended = waitpid(-1, &status, WNOHANG | __WALL)) > 0)
            if (ended == program) {
                int code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
                dprintf(STATUS, "{\"exit-code\": %d}\n", code);
                program = 0;
            }
        if (ended < 0) return 0;
        if (ending) kill_children();
    }
}
