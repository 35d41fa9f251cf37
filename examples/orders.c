/* A small program to debug. One of its million orders is wrong: session.dbg finds it. */
#include <stdio.h>
#include <stdlib.h>

struct order {
	int id;
	int quantity;
	long unit_cents;
	const char *item;
	struct order *next;
};

static const char *const items[] = {"bolt", "nut", "washer", "spring"};

long price(const struct order *o) {
	return o->quantity * o->unit_cents;
}

static struct order *read_orders(int count) {
	struct order *first = NULL;
	for (int id = count; id > 0; id--) {
		struct order *o = malloc(sizeof *o);
		*o = (struct order){id, 1 + id % 5, 10 + id % 90, items[id % 4], first};
		if (id == 876543)
			o->quantity = -o->quantity;
		first = o;
	}
	return first;
}

long invoice(const struct order *orders) {
	long total = 0;
	for (const struct order *o = orders; o; o = o->next)
		total += price(o);
	return total;
}

int main(void) {
	struct order *orders = read_orders(1000000);
	printf("total: %ld cents\n", invoice(orders));
	return 0;
}
