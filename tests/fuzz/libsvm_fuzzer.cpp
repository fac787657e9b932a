#include "tables.hpp"

void parse(const std::string& bytes) { parse_table("1 1:1 2:1\n" + bytes); }
