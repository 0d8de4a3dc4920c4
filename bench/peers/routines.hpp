// Each routine copies in, calls CUDA and copies back. The arguments are Fortran's, as `hoist bench` passes them:
// valid, aligned, and with flags in upper case.
#pragma once

#include <algorithm>
#include <type_traits>
#include <vector>

#include "bench/peers/cuda_names.hpp"
#include "bench/peers/device_matrix.hpp"

namespace peer {

using Flag = const char&;
using Int = const int&;
// The arguments after lwork, which differ between the real and the complex form.
using Pointers = void* const*;

inline cublasFillMode_t fill(char uplo) { return uplo == 'U' ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER; }
inline cublasSideMode_t side_mode(char side) { return side == 'L' ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT; }
inline cublasDiagType_t diag_type(char diag) { return diag == 'U' ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT; }
inline cusolverEigMode_t eig_mode(char job) {
  return job == 'V' ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
}

// LAPACK's info on the device, which reaches the caller's at the end of the scope.
class Status {
 public:
  explicit Status(int& info) : info_(info) {
    info_ = 0;
    check(cudaMemset(word_, 0, sizeof(int)));
  }
  ~Status() { word_.download(&info_); }

  operator int*() const { return word_; }
  bool failed() const {
    word_.download(&info_);
    return info_ != 0;
  }

 private:
  int& info_;
  DeviceMatrix<int> word_{1};
};

template <class T>
struct Routines {
  using Api = Cuda<T>;
  using Real = Api::Real;
  using Matrix = DeviceMatrix<T>;
  static constexpr bool is_complex = !std::is_same_v<T, Real>;
  static constexpr T one{1};
  static constexpr T zero{0};

  static cublasOperation_t op(char trans) {
    return trans == 'N' ? CUBLAS_OP_N : trans == 'C' && is_complex ? CUBLAS_OP_C : CUBLAS_OP_T;
  }

  static bool is_zero(const T& value) {
    if constexpr (is_complex) {
      return value.x == 0 && value.y == 0;
    } else {
      return value == 0;
    }
  }

  // No host workspace is needed, so a query is answered with 1.
  static bool answers_query(T* work, int length, int& info) {
    info = 0;
    work[0] = one;
    return length == -1;
  }

  template <class Query, class... Arguments>
  static Matrix workspace(Query query, const Arguments&... arguments) {
    int length = 0;
    check(query(solver(), arguments..., &length));
    return Matrix(length);
  }

  // For the many functions whose size query takes their own leading arguments.
  template <class Query, class Function, class... Arguments>
  static void solve(Query query, Function function, const Status& status, const Arguments&... arguments) {
    const Matrix work = workspace(query, arguments...);
    check(function(solver(), arguments..., work, work.rows, status));
  }

  // A matrix on the device that is the adjoint of the host's if `flipped`. That turns LQ into QR, and wide into tall.
  struct Oriented : Matrix {
    Oriented(bool flip, int host_rows, int host_cols)
        : Matrix(flip ? host_cols : host_rows, flip ? host_rows : host_cols), flipped(flip) {}
    Oriented(bool flip, int host_rows, int host_cols, const T* host, int ld) : Oriented(flip, host_rows, host_cols) {
      flipped ? adjoin(Matrix(host_rows, host_cols, host, ld), *this) : this->upload(host, ld);
    }

    void store(T* host, int ld) const {
      if (!flipped) return this->download(host, ld);
      const Matrix turned(this->cols, this->rows);
      adjoin(*this, turned);
      turned.download(host, ld);
    }

    static void adjoin(const Matrix& from, const Matrix& to) {
      check(Api::geam(blas(), op('C'), op('N'), to.rows, to.cols, &one, from, from.rows, &zero, to, to.rows, to,
                      to.rows));
    }

    bool flipped;
  };

  static void gemm(Flag trans_a, Flag trans_b, Int m, Int n, Int k, const T* alpha, T* host_a, Int lda, T* host_b,
                   Int ldb, const T* beta, T* host_c, Int ldc) {
    const Matrix a(trans_a == 'N' ? m : k, trans_a == 'N' ? k : m, host_a, lda);
    const Matrix b(trans_b == 'N' ? k : n, trans_b == 'N' ? n : k, host_b, ldb);
    const Matrix c(m, n);
    if (!is_zero(*beta)) c.upload(host_c, ldc);
    check(Api::gemm(blas(), op(trans_a), op(trans_b), m, n, k, alpha, a, a.rows, b, b.rows, beta, c, m));
    c.download(host_c, ldc);
  }

  // C goes up even if beta is zero, because its other triangle comes back.
  static void syrk(Flag uplo, Flag trans, Int n, Int k, const T* alpha, T* host_a, Int lda, const T* beta, T* host_c,
                   Int ldc) {
    const Matrix a(trans == 'N' ? n : k, trans == 'N' ? k : n, host_a, lda);
    const Matrix c(n, n, host_c, ldc);
    check(Api::syrk(blas(), fill(uplo), op(trans), n, k, alpha, a, a.rows, beta, c, n));
    c.download(host_c, ldc);
  }

  template <bool solves>
  static void triangular(Flag side, Flag uplo, Flag trans, Flag diag, Int m, Int n, const T* alpha, T* host_a, Int lda,
                         T* host_b, Int ldb) {
    const int order = side == 'L' ? m : n;
    const Matrix a(order, order, host_a, lda);
    const Matrix b(m, n, host_b, ldb);
    const auto call = [&](auto function, const auto&... result) {
      check(function(blas(), side_mode(side), fill(uplo), op(trans), diag_type(diag), m, n, alpha, a, order, b, m,
                     result...));
    };
    if constexpr (solves) {
      call(Api::trsm);
      b.download(host_b, ldb);
    } else {
      const Matrix product(m, n);  // cuBLAS is faster out of place.
      call(Api::trmm, product, m);
      product.download(host_b, ldb);
    }
  }

  static void trtrs(Flag uplo, Flag trans, Flag diag, Int n, Int nrhs, T* a, Int lda, T* b, Int ldb, int& info) {
    for (info = 1; diag == 'N' && info <= n; ++info) {
      if (is_zero(a[(info - 1) * (lda + std::size_t{1})])) return;
    }
    info = 0;
    triangular<true>('L', uplo, trans, diag, n, nrhs, &one, a, lda, b, ldb);
  }

  static void trtri(Flag uplo, Flag diag, Int n, T* host_a, Int lda, int& info) {
    const Status status(info);
    const Matrix a(n, n, host_a, lda);
    std::size_t device_bytes = 0;
    std::size_t host_bytes = 0;
    check(cusolverDnXtrtri_bufferSize(solver(), fill(uplo), diag_type(diag), n, Api::type, a, n, &device_bytes,
                                      &host_bytes));
    const Buffer work(device_bytes);
    std::vector<char> host_work(host_bytes + 1);
    check(cusolverDnXtrtri(solver(), fill(uplo), diag_type(diag), n, Api::type, a, n, work.memory(), device_bytes,
                           host_work.data(), host_bytes, status));
    a.download(host_a, lda);
  }

  static void factor_lu(const Matrix& a, int* pivots, const Status& status) {
    const Matrix work = workspace(Api::getrf_size, a.rows, a.cols, a, a.rows);
    check(Api::getrf(solver(), a.rows, a.cols, a, a.rows, work, pivots, status));
  }

  static void solve_lu(char trans, const Matrix& a, const int* pivots, const Matrix& b, const Status& status) {
    check(Api::getrs(solver(), op(trans), a.rows, b.cols, a, a.rows, pivots, b, b.rows, status));
  }

  static void getrf(Int m, Int n, T* host_a, Int lda, int* host_pivots, int& info) {
    const Status status(info);
    const Matrix a(m, n, host_a, lda);
    const DeviceMatrix<int> pivots(std::min(m, n));
    factor_lu(a, pivots, status);
    a.download(host_a, lda);
    pivots.download(host_pivots);
  }

  static void getrs(Flag trans, Int n, Int nrhs, T* a, Int lda, int* pivots, T* host_b, Int ldb, int& info) {
    const Status status(info);
    const Matrix b(n, nrhs, host_b, ldb);
    solve_lu(trans, Matrix(n, n, a, lda), DeviceMatrix<int>(n, 1, pivots, n), b, status);
    b.download(host_b, ldb);
  }

  static void gesv(Int n, Int nrhs, T* host_a, Int lda, int* host_pivots, T* host_b, Int ldb, int& info) {
    const Status status(info);
    const Matrix a(n, n, host_a, lda);
    const Matrix b(n, nrhs, host_b, ldb);
    const DeviceMatrix<int> pivots(n);
    factor_lu(a, pivots, status);
    if (!status.failed()) solve_lu('N', a, pivots, b, status);
    b.download(host_b, ldb);
    pivots.download(host_pivots);
    a.download(host_a, lda);
  }

  static void getri(Int n, T* a, Int lda, int* pivots, T* work, Int length, int& info) {
    if (answers_query(work, length, info)) return;
    const Status status(info);
    const Matrix inverse(n, n);
    check(cudaMemset(inverse, 0, sizeof(T) * n * n));
    check(cublasSetVector(n, sizeof(T), std::vector<T>(n, one).data(), 1, inverse, n + 1));
    solve_lu('N', Matrix(n, n, a, lda), DeviceMatrix<int>(n, 1, pivots, n), inverse, status);
    inverse.download(a, lda);
  }

  // potrf, potri and lauum.
  template <auto query, auto function>
  static void on_triangle(Flag uplo, Int n, T* host_a, Int lda, int& info) {
    const Status status(info);
    const Matrix a(n, n, host_a, lda);
    solve(query, function, status, fill(uplo), n, a, n);
    a.download(host_a, lda);
  }

  // posv, or without `factors` potrs.
  template <bool factors>
  static void posv(Flag uplo, Int n, Int nrhs, T* host_a, Int lda, T* host_b, Int ldb, int& info) {
    const Status status(info);
    const Matrix a(n, n, host_a, lda);
    if (factors) {
      solve(Api::potrf_size, Api::potrf, status, fill(uplo), n, a, n);
      a.download(host_a, lda);
      if (status.failed()) return;
    }
    const Matrix b(n, nrhs, host_b, ldb);
    check(Api::potrs(solver(), fill(uplo), n, nrhs, a, n, b, n, status));
    b.download(host_b, ldb);
  }

  static void factor_qr(const Matrix& a, const Matrix& tau, const Status& status) {
    const Matrix work = workspace(Api::geqrf_size, a.rows, a.cols, a, a.rows);
    check(Api::geqrf(solver(), a.rows, a.cols, a, a.rows, tau, work, work.rows, status));
  }

  static void apply_q(char side, char trans, const Matrix& a, const Matrix& tau, const Matrix& c,
                      const Status& status) {
    solve(Api::ormqr_size, Api::ormqr, status, side_mode(side), op(trans), c.rows, c.cols, tau.rows, a, a.rows, tau, c,
          c.rows);
  }

  template <bool lq>
  static void geqrf(Int m, Int n, T* host_a, Int lda, T* host_tau, T* work, Int length, int& info) {
    if (answers_query(work, length, info)) return;
    const Status status(info);
    const Oriented a(lq, m, n, host_a, lda);
    const Matrix tau(std::min(m, n));
    factor_qr(a, tau, status);
    a.store(host_a, lda);
    tau.download(host_tau);
  }

  template <bool lq>
  static void orgqr(Int m, Int n, Int k, T* host_a, Int lda, T* tau, T* work, Int length, int& info) {
    if (answers_query(work, length, info)) return;
    const Oriented a(lq, m, n, host_a, lda);
    solve(Api::orgqr_size, Api::orgqr, Status(info), a.rows, a.cols, k, a, a.rows, Matrix(k, 1, tau, k));
    a.store(host_a, lda);
  }

  template <bool lq>
  static void ormqr(Flag side, Flag trans, Int m, Int n, Int k, T* host_a, Int lda, T* tau, T* host_c, Int ldc, T* work,
                    Int length, int& info) {
    if (answers_query(work, length, info)) return;
    const int order = side == 'L' ? m : n;
    const Oriented a(lq, lq ? k : order, lq ? order : k, host_a, lda);
    const Matrix c(m, n, host_c, ldc);
    apply_q(side, (trans == 'N') == lq ? 'C' : 'N', a, Matrix(k, 1, tau, k), c, Status(info));
    c.download(host_c, ldc);
  }

  static void gels(Flag trans, Int m, Int n, Int nrhs, T* host_a, Int lda, T* host_b, Int ldb, T* work, Int length,
                   int& info) {
    if (answers_query(work, length, info)) return;
    const Status status(info);
    const Oriented a(m < n, m, n, host_a, lda);
    const Matrix b(a.rows, nrhs, host_b, ldb);
    const Matrix tau(a.cols);
    const auto solve_r = [&](char r_trans) {
      check(Api::trsm(blas(), side_mode('L'), fill('U'), op(r_trans), diag_type('N'), a.cols, nrhs, &one, a, a.rows, b,
                      b.rows));
    };
    factor_qr(a, tau, status);
    if ((trans == 'N') != a.flipped) {  // X = R^-1 Q^H B
      apply_q('L', 'C', a, tau, b, status);
      solve_r('N');
    } else {  // X = Q [R^-H B; 0]
      solve_r('C');
      if (m != n)
        check(cudaMemset2D(static_cast<T*>(b) + a.cols, sizeof(T) * b.rows, 0, sizeof(T) * (a.rows - a.cols), nrhs));
      apply_q('L', 'N', a, tau, b, status);
    }
    a.store(host_a, lda);
    b.download(host_b, ldb);
  }

  static void syev(Flag job, Flag uplo, Int n, T* host_a, Int lda, Real* host_values, T* work, Int length,
                   Pointers rest) {
    eigenpairs(job, uplo, n, host_a, lda, host_values, work, length, *static_cast<int*>(rest[is_complex ? 1 : 0]));
  }

  // Fills the rwork and iwork of syevd and syevr, and returns their info.
  static int& answer_other_queries(Pointers rest) {
    if (is_complex) *static_cast<Real*>(rest[0]) = 1;
    *static_cast<int*>(rest[is_complex ? 2 : 0]) = 1;
    return *static_cast<int*>(rest[is_complex ? 4 : 2]);
  }

  static void syevd(Flag job, Flag uplo, Int n, T* a, Int lda, Real* values, T* work, Int length, Pointers rest) {
    eigenpairs(job, uplo, n, a, lda, values, work, length, answer_other_queries(rest));
  }

  static void eigenpairs(char job, char uplo, int n, T* host_a, int lda, Real* host_values, T* work, int length,
                         int& info) {
    if (answers_query(work, length, info)) return;
    const Matrix a(n, n, host_a, lda);
    const DeviceMatrix<Real> values(n);
    solve(Api::syevd_size, Api::syevd, Status(info), eig_mode(job), fill(uplo), n, a, n, values);
    values.download(host_values);
    if (job == 'V') a.download(host_a, lda);
  }

  static void syevr(Flag job, Flag range, Flag uplo, Int n, T* host_a, Int lda, const Real& low, const Real& high,
                    Int first, Int last, const Real& /*tolerance*/, int& count, Real* host_values, T* vectors, Int ldz,
                    int* /*support*/, T* work, Int length, Pointers rest) {
    int& info = answer_other_queries(rest);
    if (answers_query(work, length, info)) return;
    const Matrix a(n, n, host_a, lda);
    const DeviceMatrix<Real> values(n);
    const auto part = range == 'A'   ? CUSOLVER_EIG_RANGE_ALL
                      : range == 'I' ? CUSOLVER_EIG_RANGE_I
                                     : CUSOLVER_EIG_RANGE_V;
    solve(Api::syevdx_size, Api::syevdx, Status(info), eig_mode(job), part, fill(uplo), n, a, n, low, high, first, last,
          &count, values);
    values.download(host_values);
    if (job == 'V' && count > 0) check(cublasGetMatrix(n, count, sizeof(T), a, n, vectors, ldz));
  }

  static void gesvd(Flag job_u, Flag job_vt, Int m, Int n, T* host_a, Int lda, Real* host_values, T* host_u, Int ldu,
                    T* host_vt, Int ldvt, T* host_work, Int length, Pointers rest) {
    int& info = *static_cast<int*>(rest[is_complex ? 1 : 0]);
    if (answers_query(host_work, length, info)) return;
    const Status status(info);
    const bool wide = m < n;
    const int rank = std::min(m, n);
    const Oriented a(wide, m, n, host_a, lda);
    const Oriented u(wide, m, job_u == 'A' ? m : rank);
    const Oriented vt(wide, job_vt == 'A' ? n : rank, n);
    const Matrix& left = wide ? vt : u;
    const Matrix& right = wide ? u : vt;
    const DeviceMatrix<Real> values(rank);
    const DeviceMatrix<Real> unconverged(5 * rank);
    const Matrix work = workspace(Api::gesvd_size, a.rows, a.cols);
    check(Api::gesvd(solver(), wide ? job_vt : job_u, wide ? job_u : job_vt, a.rows, a.cols, a, a.rows, values, left,
                     left.rows, right, right.rows, work, work.rows, unconverged, status));
    values.download(host_values);
    if (job_u == 'O' || job_vt == 'O') a.store(host_a, lda);
    if (job_u == 'A' || job_u == 'S') u.store(host_u, ldu);
    if (job_vt == 'A' || job_vt == 'S') vt.store(host_vt, ldvt);
  }

  // cuSOLVER has no gesdd. Its polar decomposition is the fastest way to the vectors, and its gesvd to values alone.
  static void gesdd(Flag job, Int m, Int n, T* host_a, Int lda, Real* host_values, T* host_u, Int ldu, T* host_vt,
                    Int ldvt, T* host_work, Int length, Pointers rest) {
    if (job == 'N')
      return gesvd(job, job, m, n, host_a, lda, host_values, host_u, ldu, host_vt, ldvt, host_work, length, rest + 1);
    int& info = *static_cast<int*>(rest[is_complex ? 2 : 1]);
    if (answers_query(host_work, length, info)) return;
    const Status status(info);
    const int rank = std::min(m, n);
    const Matrix a(m, n, host_a, lda);
    const Matrix u(m, job == 'A' ? m : rank);
    const Oriented vt(true, job == 'A' ? n : rank, n);
    const DeviceMatrix<Real> values(rank);
    const auto call = [&](auto function, auto... workspace) {
      check(function(solver(), nullptr, CUSOLVER_EIG_MODE_VECTOR, job != 'A', m, n, Api::type, a, m, Cuda<Real>::type,
                     values, Api::type, u, m, Api::type, vt, n, Api::type, workspace...));
    };
    std::size_t device_bytes = 0;
    std::size_t host_bytes = 0;
    call(cusolverDnXgesvdp_bufferSize, &device_bytes, &host_bytes);
    const Buffer work(device_bytes);
    std::vector<char> more_host_work(host_bytes + 1);
    double perturbation = 0;
    call(cusolverDnXgesvdp, work.memory(), device_bytes, more_host_work.data(), host_bytes, static_cast<int*>(status),
         &perturbation);
    values.download(host_values);
    job == 'O' && m >= n ? u.download(host_a, lda) : u.download(host_u, ldu);
    job == 'O' && m < n ? vt.store(host_a, lda) : vt.store(host_vt, ldvt);
  }

  // cuSOLVER has no left vectors. A real W is the real parts and then the imaginary ones.
  static void geev(Flag job_left, Flag job, Int n, T* host_a, Int lda, Pointers values) {
    const Pointers rest = values + (is_complex ? 1 : 2);
    const auto integer = [&](int place) -> int& { return *static_cast<int*>(rest[place]); };
    int& info = integer(is_complex ? 7 : 6);
    if (answers_query(static_cast<T*>(rest[4]), integer(5), info)) return;
    const Status status(info);
    const Matrix a(n, n, host_a, lda);
    const Matrix w(n, is_complex ? 1 : 2);
    const Matrix right(n, job == 'V' ? n : 1);
    const auto call = [&](auto function, auto... workspace) {
      check(function(solver(), nullptr, eig_mode(job_left), eig_mode(job), n, Api::type, a, n, Api::type, w, Api::type,
                     nullptr, 1, Api::type, right, n, Api::type, workspace...));
    };
    std::size_t device_bytes = 0;
    std::size_t host_bytes = 0;
    call(cusolverDnXgeev_bufferSize, &device_bytes, &host_bytes);
    const Buffer work(device_bytes);
    static std::vector<char> host_work;
    host_work.resize(host_bytes + 1);
    call(cusolverDnXgeev, work.memory(), device_bytes, host_work.data(), host_bytes, static_cast<int*>(status));
    for (int part = 0; part < w.cols; ++part)
      check(cudaMemcpy(values[part], static_cast<T*>(w) + part * n, n * sizeof(T), cudaMemcpyDeviceToHost));
    if (job == 'V') right.download(static_cast<T*>(rest[2]), integer(3));
  }
};

}  // namespace peer
