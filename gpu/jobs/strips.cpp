#include "gpu/jobs/strips.hpp"

namespace hoist::gpu {

HostAndDevice with_device_copy(Session& session, const HostView& host) { return {host, session.allocate_like(host)}; }

Index strip_width(const HostView& matrix, Index count) {
  constexpr Index unit = 256;
  constexpr Index smallest_bytes = 2 << 20;
  const Index column_bytes = std::max<Index>(matrix.rows, 1) * size_of(matrix.precision);
  return round_up(
      std::max({ceil_div(matrix.cols, count), ceil_div(smallest_bytes, column_bytes), narrowest_strip(matrix)}), unit);
}

std::vector<Range> cut_into_strips(Index columns, Index width) {
  std::vector<Range> strips;
  for_each_range({0, columns}, width, [&](Range strip) {
    if (strips.empty() || strip.size() > width / 4) return strips.push_back(strip);
    strips.back().end = strip.end;
  });
  return strips;
}

// Each strip repeats a chain of small launches as long as B is tall, so a tall B gets few strips.
std::vector<Range> solve_strips(const HostView& b) {
  return cut_into_strips(b.cols, strip_width(b, std::clamp<Index>(4 * b.cols / std::max<Index>(b.rows, 1), 2, 24)));
}

Strips::Strips(Session& session, std::span<const Range> strips, const std::vector<HostAndDevice>& inputs)
    : session_(session) {
  for (const Range strip : strips) {
    Upload last;
    for (const auto& [host, device] : inputs) {
      if (Upload upload = session.upload(host.col_block(strip), device.col_block(strip))) last = std::move(upload);
    }
    strips_.emplace_back(strip, last);
  }
}

void Strips::run(const std::function<void(Stream&, Range)>& compute, const HostAndDevice& output,
                 Index* columns_written, ColumnOrder order) {
  if (strips_.size() > 1) session_.side.wait(session_.main.mark());
  Stream* stream = &session_.main;
  for (const auto& [strip, upload] : strips_) {
    session_.await(*stream, upload);
    compute(*stream, strip);
    session_.download(output.device.col_block(strip), output.host.col_block(strip), stream->mark(), columns_written,
                      order);
    stream = stream == &session_.main ? &session_.side : &session_.main;
  }
}

void transform_columns(Session& session, const HostView& b,
                       const std::function<void(Stream&, const DeviceView&)>& transform, Index* columns_written) {
  const HostAndDevice both = with_device_copy(session, b);
  Strips(session, solve_strips(b), {both})
      .run([&](Stream& stream, Range strip) { transform(stream, both.device.col_block(strip)); }, both,
           columns_written);
}

}  // namespace hoist::gpu
