#pragma once

// The declarations of POSIX, for a toolchain without the library.

#include <cstddef>

using iconv_t = void*;

extern "C" {
iconv_t iconv_open(const char*, const char*);
std::size_t iconv(iconv_t, char**, std::size_t*, char**, std::size_t*);
int iconv_close(iconv_t);
}
