// QR, its relatives and least squares. A view by rows is the adjoint of an LQ problem's matrix, or of a C that is
// multiplied on the right.

#include "dispatch/routines/lapack.hpp"
#include "gpu/jobs/qr_jobs.hpp"

namespace hoist::dispatch {
namespace {

constexpr double cpu_efficiency = 0.25;

// Calls "geqrf" or, for a view by rows, "gelqf", and so on.
template <class... Arguments>
void on_cpu_with_workspace(Call& call, std::string routine, const HostView& a, const Arguments&... arguments) {
  if (is_complex(call.precision) && routine.starts_with("or")) routine.replace(0, 2, "un");
  if (a.by_rows) routine.replace(routine.find("qr"), 2, "lq");
  lapack_on_cpu(call, routine.c_str(), arguments..., static_cast<const void*>(call.workspace.data()),
                std::ssize(call.workspace) / size_of(call.precision));
}

void set_to_zero(const HostView& block) {
  const HostView v = block.as_stored();
  for (Index j = 0; j < v.cols; ++j) std::memset(address_of(v, 0, j), 0, v.rows * size_of(v.precision));
}

double reflection_terms(Index rows, Index reflectors, Index columns) {
  return static_cast<double>(reflectors) * columns * (2 * rows - reflectors);
}

Cost factor_cost(const HostView& a, const HostView& b) {
  const Index steps = std::min(a.rows, a.cols);
  return lapack_cost(a.precision, 2 * elimination_terms(a) + reflection_terms(a.rows, steps, b.cols), 2.0 / 3,
                     2.0 * (a.bytes() + b.bytes()), 2.0 * steps, cpu_efficiency);
}

Cost form_cost(const HostView& a, Index reflectors) {
  const double terms =
      2 * elimination_terms(a.col_block({0, reflectors})) + reflection_terms(a.rows, reflectors, a.cols - reflectors);
  return lapack_cost(a.precision, terms, 2.0 / 3, 2.0 * a.bytes(), reflectors / 2.0, cpu_efficiency);
}

Cost product_cost(const HostView& v, const HostView& c) {
  return lapack_cost(c.precision, reflection_terms(c.rows, v.cols, c.cols), 1, v.bytes() + 2.0 * c.bytes(),
                     v.cols / 2.0, 2 * cpu_efficiency);
}

// C = Q C or Q' C.
void apply_q(Call& call, const HostView& v, const HostView& tau, bool adjoint, const HostView& c) {
  if (c.empty() || v.empty()) return;
  const auto tried = attempt(call, product_cost(v, c), gpu::QProduct{v, tau, adjoint, c});
  if (tried.has_written()) return apply_q(call, v, tau, adjoint, columns_after(c, tried.progress));
  if (!tried.should_halve(std::max(v.cols, c.cols))) {
    const char trans = (adjoint != v.by_rows) == c.by_rows ? 'N' : is_complex(call.precision) ? 'C' : 'T';
    on_cpu_with_workspace(call, "ormqr", v, c.by_rows ? 'R' : 'L', trans, c.as_stored().rows, c.as_stored().cols,
                          v.cols, data_of(v), leading_of(v), data_of(tau), data_of(c), leading_of(c));
  } else if (c.cols > v.cols) {
    const auto [left, right] = halves({0, c.cols});
    for (const Range columns : {left, right}) apply_q(call, v, tau, adjoint, c.col_block(columns));
  } else {
    auto [first, second] = halves({0, v.cols});
    if (!adjoint) std::swap(first, second);
    for (const Range part : {first, second}) {
      const Range rows{part.begin, c.rows};
      apply_q(call, v.block(rows, part), tau.row_block(part), adjoint, c.row_block(rows));
    }
  }
}

void factor(Call& call, const HostView& a, const HostView& tau);

// Completes the factorisation of A, whose first columns are final.
void factor_after(Call& call, const HostView& a, const HostView& tau, Index columns) {
  const Range done{0, std::min(columns, tau.rows)};
  apply_q(call, a.col_block(done), tau.row_block(done), true, columns_after(a, columns));
  factor(call, a.block({done.end, a.rows}, {columns, a.cols}), tau.row_block({done.end, tau.rows}));
}

// Completes the factorisation that `tried` began, or did not.
void finish_factor(Call& call, const HostView& a, const HostView& tau, const Attempt<gpu::QrFactorization>& tried) {
  if (tried.has_written()) return factor_after(call, a, tau, tried.progress);
  if (!tried.should_halve(a.cols)) {
    return on_cpu_with_workspace(call, "geqrf", a, a.as_stored().rows, a.as_stored().cols, data_of(a), leading_of(a),
                                 data_of(tau));
  }
  const Range left{0, std::min(a.cols / 2, tau.rows)};
  factor(call, a.col_block(left), tau.row_block(left));
  factor_after(call, a, tau, left.end);
}

void factor(Call& call, const HostView& a, const HostView& tau) {
  if (!a.empty()) finish_factor(call, a, tau, attempt(call, factor_cost(a, {}), gpu::QrFactorization{a, tau}));
}

void form_q(Call& call, const HostView& a, const HostView& all_tau) {
  if (a.empty()) return;
  const HostView tau = all_tau.row_block({0, std::min(all_tau.rows, a.cols)});
  const auto tried = attempt(call, form_cost(a, tau.rows), gpu::QFormation{a, tau});
  if (tried.has_written()) return form_q(call, a.col_block({0, a.cols - tried.progress}), tau);
  if (!tried.should_halve(a.cols) || tau.empty()) {
    return on_cpu_with_workspace(call, "orgqr", a, a.as_stored().rows, a.as_stored().cols, tau.rows, data_of(a),
                                 leading_of(a), data_of(tau));
  }
  // The right columns are Q1 (0; Q2), where Q1 has the left reflectors and Q2 the others.
  const Range left{0, std::min(a.cols / 2, tau.rows)};
  const Range right{left.end, a.cols};
  form_q(call, a.block({left.end, a.rows}, right), tau.row_block({left.end, tau.rows}));
  set_to_zero(a.block(left, right));
  apply_q(call, a.col_block(left), tau.row_block(left), false, a.col_block(right));
  form_q(call, a.col_block(left), tau);
}

Info offer_qr(Call& call, const HostView& a, const HostView& tau) {
  if (a.empty() || !admit(call, factor_cost(a, {}), a)) return std::nullopt;
  factor(call, a, tau);
  return 0;
}

Info offer_q(Call& call, const HostView& a, const HostView& tau) {
  if (a.empty() || !admit(call, form_cost(a, tau.rows), a)) return std::nullopt;
  form_q(call, a, tau);
  return 0;
}

Info offer_q_product(Call& call, const HostView& vectors, const HostView& tau, bool adjoint, const HostView& c) {
  if (c.empty() || vectors.empty() || !admit(call, product_cost(vectors, c), c)) return std::nullopt;
  apply_q(call, vectors, tau, adjoint, c);
  return 0;
}

// Cuts `count` entries off the call's workspace.
HostView take_workspace(Call& call, Index count) {
  const HostView column = HostView::column_major(call.workspace.data(), call.precision, count, 1, count);
  call.workspace = call.workspace.subspan(column.bytes());
  return column;
}

Info offer_least_squares(Call& call, const HostView& a, bool adjoint, const HostView& b) {
  if (a.empty() || b.empty() || !admit(call, factor_cost(a, b), a)) return std::nullopt;
  const Range top{0, a.cols};
  const HostView tau = take_workspace(call, a.cols);
  const auto tried = attempt(call, call.cost, gpu::LeastSquares{a, tau, adjoint, b});
  if (tried.done()) return tried.progress.info;
  if (!tried.has_written()) {
    // The CPU library's gels scales where it must, and its calls of geqrf, ormqr and trtrs come back here in pieces
    // that fit.
    on_cpu(call);
    return std::nullopt;
  }
  factor_after(call, a, tau, tried.progress.a_columns);
  const HostView r = a.block(top).triangle(Part::upper);
  if (const Index info = gpu::first_on_diagonal(r, gpu::is_zero); info != 0) return info;
  const HostView rest = columns_after(b, tried.progress.b_columns);
  if (adjoint) {
    carry_out(call, Solve{1, r.adjoint(), rest.row_block(top)});
    set_to_zero(rest.row_block({top.end, b.rows}));
  }
  apply_q(call, a, tau, !adjoint, rest);
  if (!adjoint) carry_out(call, Solve{1, r, rest.row_block(top)});
  return 0;
}

// A Q from LQ is the adjoint of the Q from the QR of the adjoint, and RQ stands in the same way to QL.
enum class Form : std::uint8_t { qr, lq, ql, rq };
constexpr bool is_adjoint(Form form) { return form == Form::lq || form == Form::rq; }
constexpr bool is_reversed(Form form) { return form == Form::ql || form == Form::rq; }

template <Form form>
HostView in_columns(const HostView& a) {
  return is_adjoint(form) ? a.adjoint() : a;
}

template <class Problem>
bool offer_reversed(Reader& reader, const Cost& cost, const Problem& problem, IntegerArray info) {
  reader.require(!problem.tau.empty() && cost.flops > 0);
  return offer_lapack(reader, info, offer_whole<gpu::Reversed<Problem>>, cost, gpu::Reversed<Problem>{problem});
}

// 'T' for real matrices and 'C' for complex ones: these routines reject the other.
bool is_adjoint(Reader& reader, Transpose op) {
  reader.require(op != (is_complex(reader.precision) ? 'T' : 'C'));
  return op != 'N';
}

template <Form form>
bool geqrf(Reader& reader, M m, N n, Array a, Integer lda, Array tau, Array work, Integer lwork, IntegerArray info) {
  const HostView matrix = in_columns<form>(a.matrix(m, n, lda));
  const Workspace workspace(reader, work, lwork, matrix.cols);
  const gpu::QrFactorization problem{matrix, tau.vector(std::min<Index>(m, n))};
  return workspace.report(is_reversed(form) ? offer_reversed(reader, factor_cost(matrix, {}), problem, info)
                                            : offer_lapack(reader, info, offer_qr, matrix, problem.tau));
}

template <Form form>
bool orgqr(Reader& reader, M m, N n, K k, Array a, Integer lda, Array tau, Array work, Integer lwork,
           IntegerArray info) {
  const HostView q = in_columns<form>(a.matrix(m, n, lda));
  reader.require(q.rows >= q.cols && q.cols >= k);
  const Workspace workspace(reader, work, lwork, q.cols);
  return workspace.report(is_reversed(form)
                              ? offer_reversed(reader, form_cost(q, k), gpu::QFormation{q, tau.vector(k)}, info)
                              : offer_lapack(reader, info, offer_q, q, tau.vector(k)));
}

template <Form form>
bool ormqr(Reader& reader, Side side, Transpose op, M m, N n, K k, Array a, Integer lda, Array tau, Array c,
           Integer ldc, Array work, Integer lwork, IntegerArray info) {
  const bool right = side == 'R';  // C Q = (Q' C')'
  const HostView operand = right ? c.matrix(m, n, ldc).adjoint() : c.matrix(m, n, ldc);
  const HostView vectors = is_adjoint(form) ? a.matrix(k, operand.rows, lda).adjoint() : a.matrix(operand.rows, k, lda);
  reader.require(k <= operand.rows);
  const Workspace workspace(reader, work, lwork, operand.cols);
  const gpu::QProduct p{vectors, tau.vector(k), (is_adjoint(reader, op) != is_adjoint(form)) != right, operand};
  return workspace.report(is_reversed(form) ? offer_reversed(reader, product_cost(vectors, operand), p, info)
                                            : offer_lapack(reader, info, offer_q_product, p.a, p.tau, p.adjoint, p.c));
}

// Its workspace has a row for each of T, and so room for tau and for the CPU's geqrf.
bool geqrt(Reader& reader, M m, N n, Integer width, Array a, Integer lda, Array t, Integer ldt, Array work,
           IntegerArray info) {
  const Index steps = std::min<Index>(m, n);
  const HostView matrix = a.matrix(m, n, lda);
  const HostView triangles = t.matrix(width, steps, ldt);
  reader.require(2 <= width && width <= steps);
  const Workspace workspace(reader, work, width * n, 1);
  Cost cost = factor_cost(matrix, {});
  cost.cpu_efficiency = 2 * cpu_efficiency;  // its panels are recursive
  if (!reader.valid || !admit(reader, cost, matrix)) return false;
  const HostView tau = take_workspace(reader, steps);
  const auto tried = attempt(reader, cost, gpu::QrFactorization{matrix, tau, triangles});
  finish_factor(reader, matrix, tau, tried);
  for_each_range({0, tried.done() ? 0 : steps}, width, [&](Range block) {
    on_cpu(reader).call(reader.precision, "larft",
                        {'F', 'C', m - block.begin, block.size(), address_of(matrix, block.begin, block.begin),
                         lda.value, address_of(tau, block.begin), address_of(triangles, 0, block.begin), ldt.value});
  });
  info.set(0, 0);
  return true;
}

// The diagonals of T are tau, and the rest follows from them.
bool gemqrt(Reader& reader, Side side, Transpose op, M m, N n, K k, Integer width, Array a, Integer lda, Array t,
            Integer ldt, Array c, Integer ldc, Array work, IntegerArray info) {
  const HostView operand = side == 'R' ? c.matrix(m, n, ldc).adjoint() : c.matrix(m, n, ldc);
  const HostView vectors = a.matrix(operand.rows, k, lda);
  const HostView triangles = t.matrix(width, k, ldt);
  const bool adjoint = is_adjoint(reader, op) != (side == 'R');
  reader.require(1 <= width && width <= k && k <= operand.rows && !operand.empty());
  const Workspace workspace(reader, work, width * operand.cols, 1);
  if (!reader.valid || !admit(reader, product_cost(vectors, operand), operand)) return false;
  std::vector<std::byte> memory(k * size_of(reader.precision));
  const HostView tau = HostView::column_major(memory.data(), reader.precision, k, 1, k);
  for (Index j = 0; j < k; ++j)
    std::memcpy(address_of(tau, j), address_of(triangles, j % width, j), size_of(tau.precision));
  apply_q(reader, vectors, tau, adjoint, operand);
  info.set(0, 0);
  return true;
}

bool gels(Reader& reader, Transpose op, M m, N n, Nrhs nrhs, Array a, Integer lda, Array b, Integer ldb, Array work,
          Integer lwork, IntegerArray info) {
  const bool wide = m < n;
  const HostView tall = wide ? a.matrix(m, n, lda).adjoint() : a.matrix(m, n, lda);
  const Workspace workspace(reader, work, lwork, tall.cols + std::max<Index>(tall.cols, nrhs));
  return workspace.report(offer_lapack(reader, info, offer_least_squares, tall, is_adjoint(reader, op) != wide,
                                       b.matrix(tall.rows, nrhs, ldb)));
}

}  // namespace

constinit const Signature geqrf_signature = signature_of<geqrf<Form::qr>>;
constinit const Signature orgqr_signature = signature_of<orgqr<Form::qr>>;
constinit const Signature ormqr_signature = signature_of<ormqr<Form::qr>>;
constinit const Signature gelqf_signature = signature_of<geqrf<Form::lq>>;
constinit const Signature orglq_signature = signature_of<orgqr<Form::lq>>;
constinit const Signature ormlq_signature = signature_of<ormqr<Form::lq>>;
constinit const Signature geqlf_signature = signature_of<geqrf<Form::ql>>;
constinit const Signature orgql_signature = signature_of<orgqr<Form::ql>>;
constinit const Signature ormql_signature = signature_of<ormqr<Form::ql>>;
constinit const Signature gerqf_signature = signature_of<geqrf<Form::rq>>;
constinit const Signature orgrq_signature = signature_of<orgqr<Form::rq>>;
constinit const Signature ormrq_signature = signature_of<ormqr<Form::rq>>;
constinit const Signature geqrt_signature = signature_of<geqrt>;
constinit const Signature gemqrt_signature = signature_of<gemqrt>;
constinit const Signature gels_signature = signature_of<gels>;

}  // namespace hoist::dispatch
