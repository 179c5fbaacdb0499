// run(n) traps in a different way for each n below cases().
#include <algorithm>
#include <vector>

#define EXPORT(name) extern "C" __attribute__((export_name(name)))
#define APART __attribute__((noinline))

static volatile int zero;

namespace shapes {
struct Shape {
	virtual int area() const = 0;
};
struct Strip : Shape {
	int length = 12;
	int area() const override {
		return length / zero;
	}
};
template <typename T> APART static T total(const T *items, int count) {
	T sum = 0;
	for (int i = 0; i < count; i++)
		sum += items[i];
	return sum;
}
APART static int measure(const Shape *volatile shape) {
	return shape->area() * 2;
}
APART static int ranked(int count) {
	std::vector<int> keys;
	for (int i = 0; i < count; i++)
		keys.push_back(i * 7 % 5);
	std::sort(keys.begin(), keys.end(), [](int a, int b) {
		return a % zero < b;
	});
	return keys[0];
}
} // namespace shapes

EXPORT("cases") int cases() { return 4; }

EXPORT("run") int run(int n) {
	shapes::Strip strip;
	switch (n) {
	case 0: return shapes::measure(&strip) + 10;
	case 1: return shapes::total((const int *)(0x7ffffff0 + zero), zero + 2) + 11;
	case 2: return shapes::total((const long long *)(0x7ffffff0 + zero), zero + 2) * 12;
	case 3: return shapes::ranked(zero + 9) + 13;
	}
	return 0;
}
