#include "tables.hpp"

void parse(const std::string& bytes) { parse_table(bytes); }
