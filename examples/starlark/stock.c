// Reads "NAME COUNT" lines, and prints the number of parts in stock.
#include <stdio.h>

struct part { char name[16]; int count; };
int total;

void receive(struct part *part) {
  total += part->count;
}

int main(void) {
  struct part part;
  while (scanf("%15s %d", part.name, &part.count) == 2) receive(&part);
  printf("%d in stock\n", total);
  return total < 0;
}
