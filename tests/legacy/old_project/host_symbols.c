/* Replaces two of the runtime's calls, so that by_name runs with no GPU. A variable's value is kept in its host copy.
 */
#include <string.h>

enum { success = 0, invalid_symbol = 13 };

/* The linker's bounds of the zeroed data, where the host copies lie and no name does. */
extern char __bss_start[], end[];

static int copy(const char* symbol, void* to, const void* from, size_t bytes) {
    if (symbol < __bss_start || symbol >= end) {
        return invalid_symbol;
    }
    memcpy(to, from, bytes);
    return success;
}

int cudaMemcpyToSymbol(char* symbol, const void* from, size_t bytes, size_t offset, int kind) {
    return copy(symbol, symbol + offset, from, bytes);
}

int cudaMemcpyFromSymbol(void* to, const char* symbol, size_t bytes, size_t offset, int kind) {
    return copy(symbol, to, symbol + offset, bytes);
}
