from cuda_programs import program

program("Language", "80")("greet", 4)
