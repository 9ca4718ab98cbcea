/* Version 1 of the C interface, said again. If oarlock.h departs from it, this does not compile.
 * Never edit it: a later version gets a file of its own. */
#include <oarlock.h>

#define HOLDS(name, condition) typedef char name[(condition) ? 1 : -1]

HOLDS(version, OARLOCK_ABI_VERSION >= 1);
HOLDS(codes, OARLOCK_OK == 0 && OARLOCK_INVALID_ARGUMENT == 1 && OARLOCK_BAD_FILE == 2 &&
                 OARLOCK_FAILED == 3 && OARLOCK_CANCELLED == 4 && OARLOCK_OUT_OF_MEMORY == 5 &&
                 OARLOCK_BUSY == 6);
HOLDS(tensor, sizeof(DLTensor) == 48 && offsetof(DLTensor, device) == 8 &&
                  offsetof(DLTensor, ndim) == 16 && offsetof(DLTensor, dtype) == 20 &&
                  offsetof(DLTensor, shape) == 24 && offsetof(DLTensor, strides) == 32 &&
                  offsetof(DLTensor, byte_offset) == 40);

uint32_t oarlock_abi_version(void);
const char* oarlock_last_error(void);
int32_t oarlock_set_threads(int32_t);
int32_t oarlock_set_seed(uint64_t);
int32_t oarlock_load_ops(const char*);
int32_t oarlock_program_load(const char*, const char*, OarlockProgram**);
void oarlock_program_free(OarlockProgram*);
const char* oarlock_program_summary(const OarlockProgram*);
size_t oarlock_program_input_count(const OarlockProgram*);
int32_t oarlock_program_input(const OarlockProgram*, size_t, const char**, DLTensor*);
size_t oarlock_program_output_count(const OarlockProgram*);
int32_t oarlock_program_output(const OarlockProgram*, size_t, const char**);
int32_t oarlock_program_reset(OarlockProgram*);
int32_t oarlock_call_create(OarlockProgram*, OarlockCall**);
void oarlock_call_free(OarlockCall*);
int32_t oarlock_call_run(OarlockCall*, const DLTensor*, size_t,
                         int (*)(void*, const char*, const DLTensor*), void*);
void oarlock_call_cancel(OarlockCall*);
size_t oarlock_call_output_count(const OarlockCall*);
int32_t oarlock_call_output(const OarlockCall*, size_t, const char**, DLTensor*);

int main(void) { return oarlock_abi_version() == OARLOCK_ABI_VERSION ? 0 : 1; }
