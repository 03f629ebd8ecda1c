/* The host code that nvcc generates reads the toolkit's types anew through this header, and skips limits.h. */
#pragma GCC system_header

#ifndef __DRIVER_TYPES_H__
#include "../../device_properties.h"
#endif

#include_next <crt/host_runtime.h>
