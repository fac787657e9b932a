# One libFuzzer program for each parser. Needs clang.
foreach(parser table arff libsvm idx npy model)
  add_executable(fuzz_${parser} ${parser}_fuzzer.cpp)
  target_link_libraries(fuzz_${parser} PRIVATE troupe::io)
  target_compile_options(fuzz_${parser} PRIVATE -fsanitize=fuzzer)
  target_link_options(fuzz_${parser} PRIVATE -fsanitize=fuzzer)
endforeach()
