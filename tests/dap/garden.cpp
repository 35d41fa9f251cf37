#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <unistd.h>
#include <vector>

struct Plant { int height; const char *name; };
int watered;
volatile bool idle = true;

int water(Plant *plant, int litres) {
  int before = plant->height;
  plant->height += litres; // WATER
  watered++;
  return before;
}

int dig(int depth) {
  if (depth == 0) throw std::runtime_error("rock");
  return dig(depth - 1);
}

int main(int argc, char **argv) {
  if (argc > 1 && argv[1][0] == 'c') abort();
  if (argc > 1) {
    puts("idle");
    fflush(stdout);
    while (idle)
      usleep(1000); // IDLE
    return 7;
  }
  std::vector<int> rows(1000);
  rows[501] = 9;
  Plant fern{1, "fern"};
  for (int day = 1; day <= 5; day++)
    water(&fern, day); // CALL
  try {
    dig(50);
  } catch (const std::exception &) {
  }
  printf("height %d %s\n", fern.height, getenv("UNIT"));
  return watered;
}
