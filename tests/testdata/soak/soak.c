// A program that notices when it is disturbed. It runs until its input ends, and exits
// with 0 only if every sum is right, every signal has arrived and its code is unchanged.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef PLUGIN
long plugin_twice(long n) { return 2 * n; }
#else
enum { WORKERS = 64 };
#define CHECK(holds) ((holds) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #holds), _exit(1)))

atomic_int finishing;
atomic_long sent, received, ticks;
long rounds[WORKERS];
pthread_t workers[WORKERS];
char page[256] = {[0 ... 254] = 'x'};

__attribute__((noipa)) long blend(long a, double b) { return a * 3 + (long)(b * 2); }

// A call of this that is cut short leaves the lock taken, and the program hangs.
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
__attribute__((noipa)) long with_lock(long n) {
  pthread_mutex_lock(&lock);
  for (volatile long i = 0; i < n; i++) {}
  pthread_mutex_unlock(&lock);
  return n;
}

__attribute__((noipa)) void round_of(long id, long n) {
  long sum = 0;
  double half = 0;
  errno = id;
  for (long i = 0; i < 20; i++) {
    sum += blend(n + i, half); // SUM
    half += 0.5;
  }
  CHECK(sum == 60 * n + 760 && half == 10 && errno == id);
  rounds[id]++;
}

void *work(void *arg) {
  long id = (long)arg, n = 0;
  for (; !finishing; n++) {
    round_of(id, n);
    CHECK(usleep(2000 + 50 * id) == 0 || errno == EINTR);
  }
  CHECK(rounds[id] == n);
  while (received != sent || finishing < 2) usleep(1000);
  return 0;
}

void spawn(long n) {
  int status;
  pid_t child = n % 2 ? fork() : vfork();
  if (child == 0) _exit(blend(1, 1));
  CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 5);
}

void *churn(void *path) {
  for (long n = 0; !finishing; n++) {
    void *plugin = dlopen(path, RTLD_NOW);
    CHECK(plugin && ((long (*)(long))dlsym(plugin, "plugin_twice"))(n) == 2 * n);
    dlclose(plugin);
    // Real-time signals queue, so each one that is sent must arrive, with its value.
    for (int k = 2; k < 4; k++)
      if (pthread_sigqueue(workers[n % WORKERS], SIGRTMIN, (union sigval){k}) == 0) sent += k;
    if (n % 7 == 0) spawn(n);
    usleep(3000);
  }
  return 0;
}

void on_message(int sig, siginfo_t *info, void *context) { received += info->si_value.sival_int; }
void on_tick(int sig) { ticks++; }

unsigned long hash_of_code(void) {
  extern const unsigned char __executable_start[], etext[];
  unsigned long hash = 0;
  for (const volatile unsigned char *p = __executable_start; p < etext; p++) hash = hash * 31 + *p;
  return hash;
}

int main(int argc, char **argv) {
  pthread_t churner;
  char byte;
  unsigned long code = hash_of_code();
  sigaction(SIGRTMIN, &(struct sigaction){.sa_sigaction = on_message, .sa_flags = SA_SIGINFO | SA_RESTART}, 0);
  signal(SIGALRM, on_tick);
  for (long i = 0; i < WORKERS; i++) pthread_create(&workers[i], 0, work, (void *)i);
  pthread_create(&churner, 0, churn, argv[1]);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 5000}, {0, 5000}}, 0);
  puts("ready");
  fflush(stdout);

  CHECK(read(0, &byte, 1) == 0);
  finishing = 1;
  pthread_join(churner, 0);
  for (int i = 0; i < 10000 && received != sent; i++) usleep(1000);
  CHECK(received == sent);
  long before = ticks;
  while (ticks == before) usleep(1000);
  finishing = 2;
  for (int i = 0; i < WORKERS; i++) pthread_join(workers[i], 0);
  CHECK(pthread_mutex_trylock(&lock) == 0);
  CHECK(hash_of_code() == code);
  return 0;
}
#endif
