// Of ten calls of shop::check(), three throw.
#include <cstdio>

namespace shop {
struct item { int price; };
struct book : item { int pages; };

__attribute__((noinline)) int check(const book &one)
{
	if (one.pages > 6)
		throw one.pages;
	return one.price;
}
}

int main(int argc, char **)
{
	int caught = 0, sum = 0;

	for (int i = 0; i < 10; i++) {
		try {
			sum += shop::check(shop::book{ { 20 + argc }, i });
		} catch (int) {
			caught++;
		}
	}
	std::printf("caught %d, sum %d\n", caught, sum);
}
