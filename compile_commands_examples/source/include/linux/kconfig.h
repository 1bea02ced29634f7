/* Stands for the header that kbuild forces into every file. */
int toy_send(int length);
