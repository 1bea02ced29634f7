int start_kernel(void)
{
	return toy_send(0);
}
