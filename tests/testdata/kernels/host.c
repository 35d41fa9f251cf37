// Holds gcc's build of the kernels, and times dbg's against it.
#include <stdlib.h>
#include <time.h>

#define KERNEL(name) __attribute__((noipa, aligned(64))) long gcc_##name(struct input *in)
#include "kernels.c"

static struct input input;

static double seconds(long (*kernel)(struct input *), long *checksum) {
  struct timespec start, end;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
  for (int i = 0; i < 4; i++) *checksum = kernel(&input);
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
  return end.tv_sec - start.tv_sec + (end.tv_nsec - start.tv_nsec) * 1e-9;
}

// ratio runs the two in turn, and divides their best times. It is negative if their results differ.
double ratio(long (*ours)(struct input *), long (*theirs)(struct input *), int rounds) {
  double best[2] = {1e9, 1e9};
  long checksum[2];
  for (int i = 0; i < 2 * rounds; i++) {
    double t = seconds(i % 2 ? theirs : ours, &checksum[i % 2]);
    if (t < best[i % 2]) best[i % 2] = t;
  }
  return checksum[0] == checksum[1] ? best[0] / best[1] : -1;
}

__attribute__((noipa)) void ready(void) {}

int main(void) {
  static struct node list[N], tree[N];
  static unsigned char text[N + 1];
  static int numbers[N], work[N];
  static double a[SIDE * SIDE], b[SIDE * SIDE], c[SIDE * SIDE];
  input = (struct input){list, 0, text, numbers, work, a, b, c};
  for (int i = 0; i < N; i++) {
    numbers[i] = rand() >> 1;
    text[i] = "etaoinshrdlu  \n"[rand() % 15];
    a[i % (SIDE * SIDE)] = rand() % 100, b[i % (SIDE * SIDE)] = rand() % 100;
    list[i] = (struct node){0, i + 1 < N ? &list[i + 1] : 0, rand()};
    struct node **link = &input.tree;
    for (tree[i].key = rand() % N; *link;) link = tree[i].key < (*link)->key ? &(*link)->left : &(*link)->right;
    *link = &tree[i];
  }
  ready();
}
