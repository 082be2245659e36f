// Of ten calls of shop::check(), three throw, through a tail call and a function with a C name.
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

__attribute__((noinline)) int jump(const book &one)
{
	return check(one);
}

volatile int forwarded;

__attribute__((noinline)) int forward(const book &one)
{
	forwarded = 1;
	return jump(one);
}
}

extern "C" __attribute__((noinline)) int shop_total(int sum, const shop::book &one)
{
	return sum + shop::forward(one);
}

int main(int argc, char **)
{
	int caught = 0, sum = 0;

	for (int i = 0; i < 10; i++) {
		try {
			sum = shop_total(sum, shop::book{ { 20 + argc }, i });
		} catch (int) {
			caught++;
		}
	}
	std::printf("caught %d, sum %d\n", caught, sum);
}
