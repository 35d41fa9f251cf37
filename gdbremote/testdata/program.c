// A program with one behaviour for each test, chosen by its argument.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define FUNCTION __attribute__((noinline, noipa))

char banner[] = "a#b$c}d*e";
volatile long counter, done, received;
volatile char bytes[16] __attribute__((aligned(8)));
int ends[2];

FUNCTION long hit(long n) { return n + 1; }
FUNCTION void ready(void) {}
FUNCTION void landing(void) {}
FUNCTION long clobber(long n) { volatile double d = n; return d * 2.5; }
FUNCTION double scale(double x) { return x * 2; }

static void on_signal(int sig, siginfo_t *info, void *context) {
  __atomic_fetch_add(&received, info->si_code == SI_QUEUE ? info->si_value.sival_int : 1, __ATOMIC_SEQ_CST);
}

static void *hitter(void *arg) {
  for (int i = 0; i < 50; i++) hit(i);
  return 0;
}

static void *writer(void *arg) {
  for (int i = 0; i < 5; i++) __atomic_fetch_add(&counter, 1, __ATOMIC_SEQ_CST);
  return 0;
}

static void *reader(void *arg) {
  char c;
  return (void *)read(ends[0], &c, 1);
}

static void *leaver(void *arg) {
  ready();
  return 0;
}

static void *execer(void *self) {
  execl(self, self, "status", NULL);
  return 0;
}

static void *spinner(void *arg) {
  while (!done) counter = hit(counter);
  return 0;
}

static void run_threads(int n, void *(*body)(void *), void *arg) {
  pthread_t threads[n];
  for (int i = 0; i < n; i++) pthread_create(&threads[i], 0, body, arg);
  for (int i = 0; i < n; i++) pthread_join(threads[i], 0);
}

static void *parked(void *arg) { return pause(), arg; }

static void *visitor(void *arg) { return (void *)hit((long)arg); }

static void *heir(void *leader) {
  pthread_join((pthread_t)leader, 0), write(1, "r", 1), reader(0);
  exit(hit(41));
}

static void *feeder(void *arg) { return usleep(50000), landing(), (void *)write(ends[1], "abc", 3); }

static void *quitter(void *arg) { return usleep(20000), exit(8), arg; }

static int status_of(pid_t child) {
  int status;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 100 + WTERMSIG(status);
}

// churn makes threads, children and queued signals, and checks each outcome.
static void *churn(void *arg) {
  int worth = getenv("PLAIN_SIGNALS") ? 1 : 3; // One that has lost its value counts 1.
  for (long i = 0; !done; i++) {
    pthread_t thread;
    void *result;
    pthread_create(&thread, 0, visitor, (void *)i);
    if (!sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_int = worth})) __atomic_fetch_add(&counter, worth, __ATOMIC_SEQ_CST);
    pthread_join(thread, &result);
    if ((long)result != i + 1 || clobber(2 * i) != 5 * i) _exit(1);
    if (i % 8 == 0) {
      pid_t child = i % 16 ? fork() : vfork();
      if (!child) _exit(hit(4));
      int status = status_of(child);
      if (status != 5) dprintf(2, "child %d of round %ld ended with %d\n", child, i, status), _exit(2);
    }
  }
  return 0;
}

int main(int argc, char **argv) {
  struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
  sigaction(SIGUSR1, &action, 0), sigaction(SIGALRM, &action, 0), sigaction(SIGRTMIN, &action, 0);
  sigset_t children;
  sigemptyset(&children), sigaddset(&children, SIGCHLD), sigprocmask(SIG_BLOCK, &children, 0);
#define MODE(name) if (!strcmp(argv[1], name))
  MODE("status") return hit(10);
  MODE("basic") return hit(hit(1)) + scale(4.0);
  MODE("hits") return run_threads(4, hitter, 0), 0;
  MODE("watch") return ready(), run_threads(3, writer, 0), counter;
  MODE("bytes") return ready(), bytes[2] = 1, bytes[4] = 1, bytes[9] = 1, bytes[11] = 1, 0;
  MODE("leave") return run_threads(1, leaver, 0), 3;
  MODE("exec") return run_threads(1, execer, argv[0]), 1;
  MODE("replace") return execer(argv[0]), 1;
  MODE("signal") return sigqueue(getpid(), SIGUSR1, (union sigval){.sival_int = 7}), received;
  MODE("fault") return *(volatile int *)16;
#ifdef __x86_64__
  MODE("trap") { __asm__("int3"); return 6; }
  MODE("special") { // instructions that a step does not simply finish
    char buffer[100], *to = buffer;
    long left = sizeof buffer, got = 0;
    pthread_t thread;
    __asm__ volatile(".globl repeated\nrepeated: rep stosb" : "+D"(to), "+c"(left) : "a"(0) : "memory");
    pipe(ends), pthread_create(&thread, 0, feeder, 0);
    __asm__ volatile(".globl blocking\nblocking: syscall" : "+a"(got) : "D"(ends[0]), "S"(buffer), "d"(9) : "rcx", "r11", "memory");
    return got;
  }
#endif
  MODE("orphan") {
    pthread_t thread;
    pthread_create(&thread, 0, heir, (void *)pthread_self()), pthread_exit(0);
  }
  MODE("quit") {
    pthread_t thread;
    return ready(), pthread_create(&thread, 0, quitter, 0), run_threads(3, spinner, 0), 0;
  }
  MODE("epoll") {
    struct epoll_event event = {.events = EPOLLIN};
    pthread_t thread;
    int set = epoll_create1(0);
    pipe(ends), epoll_ctl(set, EPOLL_CTL_ADD, ends[0], &event), pthread_create(&thread, 0, feeder, 0);
    return epoll_wait(set, &event, 1, -1);
  }
  MODE("stop") return raise(SIGSTOP), hit(4);
  MODE("timer") {
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, 0);
    return hitter(0), 0;
  }
  MODE("spin") return ready(), spinner(0), 9;
  MODE("spinners") return run_threads(4, spinner, 0), 0;
  MODE("crowd") {
    pthread_t thread;
    for (int i = 0; i < 1600; i++) pthread_create(&thread, 0, parked, 0);
    return ready(), 0;
  }
  // For attaching: these say when they are ready, and work until their input ends.
  MODE("churn") {
    pthread_t threads[6];
    signal(SIGINT, SIG_IGN); // gdbserver interrupts the whole process group, children too.
    signal(SIGALRM, SIG_IGN), setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, 0);
    for (int i = 0; i < 6; i++) pthread_create(&threads[i], 0, churn, 0);
    write(1, "r", 1), reader(0);
    done = 1;
    for (int i = 0; i < 6; i++) pthread_join(threads[i], 0);
    if (received != counter) dprintf(2, "signals: %ld sent, %ld received\n", counter, received);
    return received == counter ? 42 : 3;
  }
  MODE("forks") {
    pthread_t thread;
    for (write(1, "r", 1), pthread_create(&thread, 0, reader, 0); pthread_tryjoin_np(thread, 0); counter++) {
      pid_t child = counter % 2 ? fork() : vfork();
      if (!child) _exit(5);
      if (child < 0 || status_of(child) != 5) return 2;
    }
    return 42;
  }
  MODE("serve") {
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) pthread_create(&threads[i], 0, spinner, 0);
    write(1, "r", 1), reader(0);
    done = 1;
    for (int i = 0; i < 3; i++) pthread_join(threads[i], 0);
    return hit(41);
  }
  MODE("blocked") {
    pthread_t thread;
    void *got;
    pipe(ends), pthread_create(&thread, 0, reader, 0), usleep(100000), ready();
    write(ends[1], "x", 1), pthread_join(thread, &got);
    return (long)got;
  }
  MODE("fork") {
    pid_t child = fork();
    if (!child) _exit(hit(20));
    return hit(status_of(child));
  }
  MODE("vfork") {
    pid_t child = vfork();
    if (!child) _exit(hit(20));
    return hit(status_of(child));
  }
  return 99;
}
