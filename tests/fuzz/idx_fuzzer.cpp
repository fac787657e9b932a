#include "arrays.hpp"

void parse(const std::string& bytes) { parse_array(std::string(2, '\0') + bytes); }
