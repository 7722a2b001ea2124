// Exceptions that pass through a call of the C library: 5 of qsort, of which 2 return.
#include <cstdio>
#include <cstdlib>
struct Noisy { int n; ~Noisy() { std::printf("%d ", n); } };
int compare(const void *a, const void *) {
	Noisy noisy{-1};
	if (*(const int *)a > 1) throw 7;
	return 0;
}
int main() {
	for (int i = 0; i < 5; i++)
		try {
			Noisy noisy{i};
			int pair[] = {i, i};
			std::qsort(pair, 2, sizeof(int), compare);
		} catch (int n) {
			std::printf("caught %d in %d\n", n, i);
		}
}
