// run(n) traps in a different way for each n below cases().
#include <stdlib.h>
#include <string.h>

#define EXPORT(name) __attribute__((export_name(name)))
// The compiler must leave these for wopt to inline.
#define APART __attribute__((noinline))

struct node { struct node *next; int key; };

int counter = 41;
static volatile int zero;
static struct node *volatile wild = (struct node *)0x7ffffff0;

static inline int ratio(int a, int b) {
	return a / b;
}
APART static int average(int sum, int count) {
	int scaled = sum * 100;
	return ratio(scaled, count) + 1;
}
APART static int report(int count) {
	return average(counter, count) * 3;
}
APART static int length(struct node *list) {
	int n = 0;
	for (; list; list = list->next)
		n += list->key;
	return n;
}
static int compare(const void *a, const void *b) {
	return *(const int *)a % zero - *(const int *)b;
}
APART static int sorted(void) {
	int keys[] = {3, counter, 1, 2};
	qsort(keys, 4, sizeof keys[0], compare);
	return keys[0];
}
APART static int descend(int depth) {
	if (depth == 0)
		__builtin_trap();
	return descend(depth - 1) ^ descend(depth - 2) * 5;
}
// These two have the same code.
APART static int first(struct node *n) {
	return n->key;
}
APART static int second(struct node *n) {
	return n->key;
}
// This one only passes its argument on.
APART static int size(struct node *list) {
	return length(list);
}

EXPORT("cases") int cases(void) { return 9; }

EXPORT("run") int run(int n) {
	switch (n) {
	case 0: return report(zero) + 10;
	case 1: return length(wild) + 11;
	case 2: return sorted() + 12;
	case 3: return descend(zero + 3) + 13;
	case 4: return first(wild) + 14;
	case 5: return second(wild) * 15;
	case 6: return size(wild) * 16;
	case 7: return strlen((char *)wild) + 17;
	case 8: return ((int (*)(int))wild)(n) + 18;
	}
	return 0;
}
