/* The C side of calls_c.go. */
void calledBack(void);
void in_c(void);

void in_c(void)
{
	for (volatile int i = 0; i < 200000; i++)
		continue;
	calledBack();
	__asm__ volatile(""); /* no tail call */
}
