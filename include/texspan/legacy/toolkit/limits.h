/* The toolkit's headers reach driver_types.h by a path that cannot be intercepted, but that file includes this one
   before it defines cudaDeviceProp. Any other file gets only the system's limits.h. */
#pragma GCC system_header

#include_next <limits.h>

#if defined(__DRIVER_TYPES_H__) && !defined(CUDA_IPC_HANDLE_SIZE)
#include "../device_properties.h"
#endif
