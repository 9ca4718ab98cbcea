/* Runs the programs that oarlock.jit.save writes, from C99 or from any language that can call C.
 *
 * The ABI is stable: a later release only adds functions and status codes. No exception leaves a
 * function. No pointer may be null, unless its comment says so. See docs/c-interface.md.
 */
#ifndef OARLOCK_H_
#define OARLOCK_H_

#include <dlpack/dlpack.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* It rises with each release that adds to this header. */
#define OARLOCK_ABI_VERSION 1

/* Take any code that you do not know as a failure. */
typedef int32_t OarlockStatus;
enum {
  OARLOCK_OK = 0,
  OARLOCK_INVALID_ARGUMENT = 1, /* The program did not start. */
  OARLOCK_BAD_FILE = 2,         /* It is unreadable, damaged or too new, or needs a missing op. */
  OARLOCK_FAILED = 3,           /* The program raised an error. */
  OARLOCK_CANCELLED = 4,
  OARLOCK_OUT_OF_MEMORY = 5,
  OARLOCK_BUSY = 6 /* The call, or the program's state, is in use by another run. */
};

/* A loaded program, with its weights and its state. Threads may share one, unless it writes to its
 * own buffers. */
typedef struct OarlockProgram OarlockProgram;
/* What runs a program, can be cancelled, and holds the outputs. It keeps its program alive. */
typedef struct OarlockCall OarlockCall;

/* Gets each value that the program emits, on the thread that runs it. The name and the value last
 * until it returns. The value is compact, in host memory, and must not be written to. To cancel
 * the run, return anything but 0. */
typedef int (*OarlockReceiver)(void* context, const char* name, const DLTensor* value);

/* The OARLOCK_ABI_VERSION of the library. */
uint32_t oarlock_abi_version(void);
/* Why this thread's latest failure happened. The text lasts until its next one. */
const char* oarlock_last_error(void);

/* These three hold for the whole process. */
OarlockStatus oarlock_set_threads(int32_t count);
OarlockStatus oarlock_set_seed(uint64_t seed);
OarlockStatus oarlock_load_ops(const char* forward_library);

/* Reads PATH.json and PATH.safetensors onto "cpu", "npu" or "npu:N". A null device is the CPU.
 * After a failure, *program is null. */
OarlockStatus oarlock_program_load(const char* path, const char* device, OarlockProgram** program);
/* Does nothing for null. */
void oarlock_program_free(OarlockProgram* program);

/* What these give lasts until the program is freed. For null, a count is 0 and the summary empty.
 * An input's `type` has a dtype and a shape, in which -1 takes any size, and no data. */
const char* oarlock_program_summary(const OarlockProgram* program);
size_t oarlock_program_input_count(const OarlockProgram* program);
OarlockStatus oarlock_program_input(const OarlockProgram* program, size_t index, const char** name,
                                    DLTensor* type);
size_t oarlock_program_output_count(const OarlockProgram* program);
OarlockStatus oarlock_program_output(const OarlockProgram* program, size_t index,
                                     const char** name);

/* Gives the program's state its initial values again. */
OarlockStatus oarlock_program_reset(OarlockProgram* program);

/* After a failure, *call is null. */
OarlockStatus oarlock_call_create(OarlockProgram* program, OarlockCall** call);
/* Does nothing for null. The call must not be running. */
void oarlock_call_free(OarlockCall* call);

/* Runs the program to its end. The inputs are in host memory, in the program's order. On the CPU
 * they are used where they lie, and no longer once this returns. The receiver may be null, and so
 * may `inputs` if there are none. The outputs replace those of the call's last run. */
OarlockStatus oarlock_call_run(OarlockCall* call, const DLTensor* inputs, size_t input_count,
                               OarlockReceiver receiver, void* context);
/* Makes the present run, and every later one of this call, end with OARLOCK_CANCELLED before its
 * next op. Any thread, or a signal handler, may do this. Does nothing for null. */
void oarlock_call_cancel(OarlockCall* call);

/* The outputs of the last run, which has none if it failed. An output that is a list gives NAME.0,
 * NAME.1 and so on, and one that is None gives nothing. Each is compact and in host memory, and
 * lasts until the call's next run has ended or the call is freed. */
size_t oarlock_call_output_count(const OarlockCall* call);
OarlockStatus oarlock_call_output(const OarlockCall* call, size_t index, const char** name,
                                  DLTensor* value);

#ifdef __cplusplus
}
#endif

#endif /* OARLOCK_H_ */
