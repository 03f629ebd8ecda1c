#pragma once

#include <cstdio>
#include <cstdlib>

inline constexpr int skipped = 77;

inline void require(bool holds, const char* claim, const char* file, int line) {
    if (!holds) {
        std::fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, claim);
        std::exit(1);
    }
}

#define CHECK(...) require((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)

template <class Error, class Call>
bool throws(const Call& call) {
    try {
        call();
    } catch (const Error&) {
        return true;
    }
    return false;
}
