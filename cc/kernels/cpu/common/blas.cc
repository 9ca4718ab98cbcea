#include "cc/kernels/cpu/common/blas.h"

#include <cblas.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <cstdlib>
#include <optional>
#include <string_view>
#include <type_traits>

#ifdef __aarch64__
extern "C" void gotoblas_dynamic_quit();
extern "C" void gotoblas_dynamic_init();
#endif

namespace oarlock::cpu {
namespace {

#ifdef __aarch64__
// For a CPU with SME, the OpenBLAS that we bundle chooses an sgemm that was built as an empty
// function. It is made to choose again, which it does by the environment alone.
[[gnu::constructor]] void avoid_sme_kernels() {
  if (std::string_view(scipy_openblas_get_corename()) != "armv9sme") return;
  if (std::getenv("OPENBLAS_CORETYPE") != nullptr) return;
  setenv("OPENBLAS_CORETYPE", "ARMV8", 0);
  gotoblas_dynamic_quit();
  gotoblas_dynamic_init();
  unsetenv("OPENBLAS_CORETYPE");
}
#endif

bool kernel_refuses_overcommit() {
  char mode = 0;
  const int file = open("/proc/sys/vm/overcommit_memory", O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  const bool strict = read(file, &mode, 1) == 1 && mode == '2';
  close(file);
  return strict;
}

bool mapping_can_fail() {
  static const bool kStrict = kernel_refuses_overcommit();
  const auto is_limited = [](auto resource) {
    rlimit limit;
    return getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
  };
  return kStrict || is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA);
}

constexpr size_t kBufferBytes = 32 << 20;  // BUFFER_SIZE, in the build that we bundle.
constinit std::atomic<size_t> callers = 0;

struct BlasLayout {
  CBLAS_TRANSPOSE transpose;
  int leading;
};

template <class T>
std::optional<BlasLayout> blas_layout(Matrix<T> matrix, int64_t rows, int64_t columns) {
  if (matrix.col_stride == 1 && matrix.row_stride >= columns && matrix.row_stride <= INT_MAX) {
    return BlasLayout{CblasNoTrans, static_cast<int>(matrix.row_stride)};
  }
  if (matrix.row_stride == 1 && matrix.col_stride >= rows && matrix.col_stride <= INT_MAX) {
    return BlasLayout{CblasTrans, static_cast<int>(matrix.col_stride)};
  }
  return std::nullopt;
}

}  // namespace

BlasCaller::BlasCaller() : count_(++callers) {
  // Our pool shares out the work. OpenBLAS's own threads would compete with it.
  [[maybe_unused]] static const bool kSerial = (scipy_openblas_set_num_threads(1), true);
}

BlasCaller::~BlasCaller() { --callers; }

bool BlasCaller::has_room() const {
  if (!mapping_can_fail()) return true;
  const size_t bytes = count_ * kBufferBytes;
  void* trial = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

template <class T>
bool blas_gemm(const Product<T>& p) {
  const auto a = blas_layout(p.a, p.m, p.k);
  const auto b = blas_layout(p.b, p.k, p.n);
  if (!a || !b || std::max({p.m, p.n, p.k, p.c_row_stride}) > INT_MAX) return false;
  const BlasCaller caller;
  if (!caller.has_room()) return false;
  const auto call = [&](auto function) {
    function(CblasRowMajor, a->transpose, b->transpose, static_cast<int>(p.m),
             static_cast<int>(p.n), static_cast<int>(p.k), 1, p.a.data, a->leading, p.b.data,
             b->leading, p.accumulate ? 1 : 0, p.c, static_cast<int>(p.c_row_stride));
  };
  if constexpr (std::is_same_v<T, float>) {
    call(&scipy_cblas_sgemm);
  } else {
    call(&scipy_cblas_dgemm);
  }
  return true;
}

template bool blas_gemm(const Product<float>&);
template bool blas_gemm(const Product<double>&);

const char* blas_description() { return scipy_openblas_get_config(); }

}  // namespace oarlock::cpu
