// The program that BenchmarkPeers debugs: subject SCENE SIZE.
#include <cstdlib>
#include <map>
#include <semaphore.h>
#include <string>
#include <thread>
#include <unistd.h>

struct Link { long weight; Link *next; };
Link last{4, nullptr}, first{9, &last};
std::map<long, long> index_of;
int readings[1 << 16];
volatile long odometer;
long limit;

void scene_set() {}
long cube(long n) { return n * n * n; }

void travel(long mile, Link *link) {
  odometer += link->weight; // TRAVEL
}

void nest(long levels) {
  levels ? nest(levels - 1) : scene_set();
  odometer += 1;
}

int main(int, char **argv) {
  std::string scene = argv[1];
  limit = atol(argv[2]);
  for (int i = 0; i < 1 << 16; i++) readings[i] = i & 255;
  if (scene == "travel")
    for (long mile = 0; mile <= limit; mile++) travel(mile, &first);
  if (scene == "nest") nest(limit);
  if (scene == "map")
    for (long i = 0; i < limit; i++) index_of[i] = -i;
  if (scene == "crowd") {
    sem_t started;
    sem_init(&started, 0, 0);
    for (long i = 0; i < limit; i++) std::thread([&] { sem_post(&started), pause(); }).detach();
    for (long i = 0; i < limit; i++) sem_wait(&started);
  }
  scene_set();
  for (;;) {
    odometer += cube(1); // WALK
    odometer += 1;
  }
}
