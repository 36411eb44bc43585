// A tool of the wheel; its code is in the library that holds the compiler.

int FAMILY_MAIN(int argc, char **argv);

int main(int argc, char **argv) { return FAMILY_MAIN(argc, argv); }
