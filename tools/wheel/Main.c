// A tool of the wheel, whose code is in the one library that holds the compiler.

int FAMILY_MAIN(int argc, char **argv);

int main(int argc, char **argv) { return FAMILY_MAIN(argc, argv); }
