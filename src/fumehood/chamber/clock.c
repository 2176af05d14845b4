/* Moves the clocks of every dynamically linked program, by the amounts in a page that the supervisor writes.
 *
 * Time never runs fast: it leaps, and only while everything is idle, so no time-out overtakes an answer.
 * Where it may leap, a long wait is made of short ones, each of which looks at the clock again.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#define SECOND 1000000000LL
#define MILLISECOND 1000000LL
#define FOREVER (INT64_MAX / 2)
#define REAL(name) ({ static __typeof__(name) *found; found ? found : (found = dlsym(RTLD_NEXT, #name)); })

struct shift { int64_t date, elapsed, slice; };
static const struct shift none;
static const volatile struct shift *shift = &none;

__attribute__((constructor)) static void open_page(void) {
    int file = open(PAGE, O_RDONLY | O_CLOEXEC);
    void *page = file < 0 ? MAP_FAILED : mmap(0, sizeof none, PROT_READ, MAP_SHARED, file, 0);
    if (page != MAP_FAILED) shift = page;
    if (file >= 0) close(file);
}

static int64_t offset(clockid_t clock) {
    switch (clock) {
    case CLOCK_REALTIME: case CLOCK_REALTIME_COARSE: case CLOCK_TAI:
        return shift->date + shift->elapsed;
    case CLOCK_MONOTONIC: case CLOCK_MONOTONIC_COARSE: case CLOCK_MONOTONIC_RAW: case CLOCK_BOOTTIME:
        return shift->elapsed;
    }
    return 0;
}

static int64_t count(const struct timespec *time) {
    return time->tv_sec > FOREVER / SECOND ? FOREVER : time->tv_sec * SECOND + time->tv_nsec;
}

static struct timespec split(int64_t time) { return (struct timespec){time / SECOND, time % SECOND}; }

static int64_t real_now(clockid_t clock) {
    struct timespec time = {0};
    REAL(clock_gettime)(clock, &time);
    return count(&time);
}

static int64_t now(clockid_t clock) { return real_now(clock) + offset(clock); }

int clock_gettime(clockid_t clock, struct timespec *time) {
    int failed = REAL(clock_gettime)(clock, time);
    if (!failed) *time = split(count(time) + offset(clock));
    return failed;
}

int gettimeofday(struct timeval *restrict time, void *restrict zone) {
    struct timeval *volatile wanted = time; /* The header says that it is never null, but callers differ. */
    int64_t moment = now(CLOCK_REALTIME);
    if (wanted) *wanted = (struct timeval){moment / SECOND, moment % SECOND / 1000};
    if (zone) *(struct timezone *)zone = (struct timezone){0};
    return 0;
}

time_t time(time_t *place) {
    time_t seconds = now(CLOCK_REALTIME) / SECOND;
    return place ? *place = seconds : seconds;
}

/* How long to wait next, and whether that wait is the last. */
struct wait { clockid_t clock; int64_t end, next; int last; };

static struct wait until(clockid_t clock, const struct timespec *end) { return (struct wait){clock, count(end)}; }
static struct wait lasting(int64_t time) { return (struct wait){CLOCK_MONOTONIC, now(CLOCK_MONOTONIC) + time}; }

static int64_t next(struct wait *wait) {
    int64_t left = wait->end - now(wait->clock);
    wait->last = !shift->slice || left <= shift->slice;
    return wait->next = left < 0 ? 0 : wait->last ? left : shift->slice;
}

static struct timespec next_length(struct wait *wait) { return split(next(wait)); }
static struct timespec next_end(struct wait *wait) { return split(next(wait) + real_now(wait->clock)); }
static int next_milliseconds(struct wait *wait) { return (next(wait) + MILLISECOND - 1) / MILLISECOND; }

int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time, struct timespec *rest) {
    if (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC && clock != CLOCK_BOOTTIME)
        return REAL(clock_nanosleep)(clock, flags, time, rest);
    struct wait wait = flags & TIMER_ABSTIME ? until(clock, time) : lasting(count(time));
    int error;
    do {
        struct timespec end = next_end(&wait);
        error = REAL(clock_nanosleep)(wait.clock, TIMER_ABSTIME, &end, 0);
    } while (!error && !wait.last);
    if (error == EINTR && rest && !(flags & TIMER_ABSTIME)) {
        int64_t left = wait.end - now(wait.clock);
        *rest = split(left > 0 ? left : 0);
    }
    return error;
}

int nanosleep(const struct timespec *time, struct timespec *rest) {
    int error = clock_nanosleep(CLOCK_MONOTONIC, 0, time, rest);
    return error ? (errno = error, -1) : 0;
}

int usleep(useconds_t time) { return nanosleep(&(struct timespec){time / 1000000, time % 1000000 * 1000L}, 0); }

unsigned sleep(unsigned seconds) {
    struct timespec time = {seconds, 0};
    return nanosleep(&time, &time) ? time.tv_sec : 0;
}

int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *time) {
    struct wait wait = until(clock, time);
    int failed;
    do {
        struct timespec end = next_end(&wait);
        failed = REAL(sem_clockwait)(semaphore, clock, &end);
    } while (failed && errno == ETIMEDOUT && !wait.last);
    return failed;
}

int sem_timedwait(sem_t *semaphore, const struct timespec *time) {
    return sem_clockwait(semaphore, CLOCK_REALTIME, time);
}

/* To wait again here could miss a signal. Waking for no reason is allowed, and makes the caller look. */
int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock, const struct timespec *time) {
    struct wait wait = until(clock, time);
    struct timespec end = next_end(&wait);
    int error = REAL(pthread_cond_clockwait)(condition, mutex, clock, &end);
    return error == ETIMEDOUT && !wait.last ? 0 : error;
}

/* A condition does not tell which clock it goes by, but the two lie decades apart. */
int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *time) {
    clockid_t clock = count(time) > real_now(CLOCK_REALTIME) / 2 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
    return pthread_cond_clockwait(condition, mutex, clock, time);
}

int timerfd_settime(int file, int flags, const struct itimerspec *time, struct itimerspec *old) {
    struct itimerspec real = *time;
    int64_t end = count(&time->it_value);
    if (flags & TFD_TIMER_ABSTIME && end) {
        end -= offset(end > real_now(CLOCK_REALTIME) / 2 ? CLOCK_REALTIME : CLOCK_MONOTONIC);
        real.it_value = split(end > 0 ? end : 1);
    }
    return REAL(timerfd_settime)(file, flags, &real, old);
}

int epoll_pwait(int file, struct epoll_event *events, int most, int time, const sigset_t *mask) {
    struct wait wait = lasting(time * MILLISECOND);
    int ready;
    do ready = REAL(epoll_pwait)(file, events, most, time > 0 ? next_milliseconds(&wait) : time, mask);
    while (!ready && time > 0 && !wait.last);
    return ready;
}

int epoll_wait(int file, struct epoll_event *events, int most, int time) {
    return epoll_pwait(file, events, most, time, 0);
}

int ppoll(struct pollfd *files, nfds_t number, const struct timespec *time, const sigset_t *mask) {
    if (!time) return REAL(ppoll)(files, number, time, mask);
    struct wait wait = lasting(count(time));
    int ready;
    do {
        struct timespec length = next_length(&wait);
        ready = REAL(ppoll)(files, number, &length, mask);
    } while (!ready && !wait.last);
    return ready;
}

int poll(struct pollfd *files, nfds_t number, int time) {
    struct timespec length = split(time * MILLISECOND);
    return ppoll(files, number, time < 0 ? 0 : &length, 0);
}

int select(int number, fd_set *reads, fd_set *writes, fd_set *errors, struct timeval *time) {
    if (!time || !shift->slice || number > FD_SETSIZE) return REAL(select)(number, reads, writes, errors, time);
    struct wait wait = lasting(count(&(struct timespec){time->tv_sec, time->tv_usec * 1000}));
    fd_set *sets[] = {reads, writes, errors}, asked[3];
    size_t size = (number + NFDBITS - 1) / NFDBITS * sizeof(fd_mask);
    int ready;
    for (int set = 0; set < 3; set++) if (sets[set]) __builtin_memcpy(&asked[set], sets[set], size);
    do {
        for (int set = 0; set < 3; set++) if (sets[set]) __builtin_memcpy(sets[set], &asked[set], size);
        struct timespec length = next_length(&wait);
        ready = pselect(number, reads, writes, errors, &length, 0);
    } while (!ready && !wait.last);
    return ready;
}
