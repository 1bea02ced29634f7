static const char *toy_name(void)
{
	return KBUILD_MODNAME;
}

int toy_send(int length)
{
	return length + toy_name()[0];
}
