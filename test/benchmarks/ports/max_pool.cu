// Max pooling with a 3x3 window and a stride of 2, over NHWC f16, with no padding and with one
// pixel of it. The padded form is in the stem of ResNet; the other is in AlexNet and Inception.
#include "by_hand.cuh"

namespace ports::max_pool {

struct job {
  int images, height, width, channels, pad, out_height, out_width;
  const __half* x;
};

// A thread takes eight channels of one output pixel.
__global__ void kernel(job j, __half* y) {
  const int id = blockIdx.x * 128 + threadIdx.x;
  const int column = id / (j.channels / 8);
  const int c = id % (j.channels / 8) * 8;
  const int row = blockIdx.y;
  const i64 image = blockIdx.z;
  if (column >= j.out_width) {
    return;
  }
  using pairs = pack<__half2_raw, 4>; // __half2 itself is copied four bytes at a time
  pairs best;
  for (int i = 0; i < 4; ++i) {
    best[i] = __float2half2_rn(-INFINITY);
  }
  for (int tap = 0; tap < 9; ++tap) { // a clamped tap repeats one inside the window
    const int h = min(max(2 * row + tap / 3 - j.pad, 0), j.height - 1);
    const int w = min(max(2 * column + tap % 3 - j.pad, 0), j.width - 1);
    const pairs v = *reinterpret_cast<const pairs*>(
        j.x + ((image * j.height + h) * j.width + w) * j.channels + c);
    for (int i = 0; i < 4; ++i) {
      best[i] = __hmax2(__half2(best[i]), __half2(v[i]));
    }
  }
  *reinterpret_cast<pairs*>(y + ((image * j.out_height + row) * j.out_width + column) * j.channels +
                            c) = best;
}
void by_hand(job j, __half* y, cudaStream_t stream) {
  kernel<<<dim3(blocks_for(j.out_width * j.channels / 8, 128), j.out_height, j.images), 128, 0,
           stream>>>(j, y);
}

// The window is nine stepped slices.
void unpadded_with_lockstep(job j, __half* y, cudaStream_t stream) {
  const auto tap = [&](int t) {
    return view(j.x, {j.images, j.height, j.width, j.channels})
        .slice(1, t / 3, t / 3 + 2 * j.out_height - 1, 2)
        .slice(2, t % 3, t % 3 + 2 * j.out_width - 1, 2);
  };
  using H = __half;
  must(lockstep::transform_strided(
      tuple{tap(0), tap(1), tap(2), tap(3), tap(4), tap(5), tap(6), tap(7), tap(8)},
      view(y, {j.images, j.out_height, j.out_width, j.channels}),
      [] __device__(H a, H b, H c, H d, H e, H f, H g, H h, H i) {
        return __hmax(
            __hmax(__hmax(__hmax(a, b), __hmax(c, d)), __hmax(__hmax(e, f), __hmax(g, h))), i);
      },
      stream));
}
template <class Image>
void pool(job j, const Image& x, __half* y, cudaStream_t stream) {
  must(lockstep::transform_strided(
      x.window(1, 3, 2).window(2, 3, 2).template bundle<3, 3>(),
      view(y, {j.images, j.out_height, j.out_width, j.channels}),
      [] __device__(array<__half, 9> taps) {
        __half best = taps[0];
        for (const __half tap : taps) {
          best = __hmax(best, tap);
        }
        return best;
      },
      stream));
}
void unpadded_with_bundles(job j, __half* y, cudaStream_t stream) {
  pool(j, view(j.x, {j.images, j.height, j.width, j.channels}), y, stream);
}
void padded_with_lockstep(job j, __half* y, cudaStream_t stream) {
  const view x(j.x, {j.images, j.height, j.width, j.channels});
  pool(j, x.pad(1, j.pad, j.pad, -INFINITY).pad(2, j.pad, j.pad, -INFINITY), y, stream);
}

void compare(const char* name, int images, int side, int channels, int pad) {
  const int out_side = (side + 2 * pad - 3) / 2 + 1;
  const i64 inputs = i64{images} * side * side * channels;
  const i64 count = i64{images} * out_side * out_side * channels;
  const job j{images, side,     side,     channels,
              pad,    out_side, out_side, uniform<__half>(inputs, -8, 2, 1)};
  std::vector<std::function<void(__half*, cudaStream_t)>> all{
      [&](__half* y, cudaStream_t s) { by_hand(j, y, s); },
      [&](__half* y, cudaStream_t s) {
        (pad != 0 ? padded_with_lockstep : unpadded_with_lockstep)(j, y, s);
      }};
  if (pad == 0) {
    all.emplace_back([&](__half* y, cudaStream_t s) { unpadded_with_bundles(j, y, s); });
  }
  compare_outputs(name, 2 * (inputs + count), count, 0, all);
}

const listed unpadded("max_pool", kind::map, [] { compare("max_pool unpadded", 256, 113, 64, 0); });
const listed padded("max_pool padded", kind::shaped,
                    [] { compare("max_pool padded", 256, 112, 64, 1); });

} // namespace ports::max_pool
