// test_cpp_library.py builds this against the installed package.

#include <samples.h>

#include <gmock/gmock.h>

#include <cmath>

namespace {

using namespace warpsmith;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

template <typename Source, typename Target>
constexpr bool can_copy =
    requires(Source source, Target target) { samples::copy({1, 1}, source, target); };

static_assert(can_copy<View<const int32_t, 2>, View<int32_t, 2>>);
static_assert(can_copy<const Buffer<int32_t, 2>&, Buffer<int32_t, 2>&>);
static_assert(!can_copy<View<uint32_t, 2>, View<int32_t, 2>>, "another dtype");
static_assert(!can_copy<View<int32_t, 1>, View<int32_t, 2>>, "another rank");
static_assert(!can_copy<View<int32_t, 2>, View<const int32_t, 2>>, "it is written");
static_assert(!std::is_copy_constructible_v<Buffer<float>>);

// A known answer from Random123.
constexpr std::array<uint32_t, 2> known_bits{0xC4923A9C, 0x483DF7A0};
static_assert(threefry2x32({0x13198A2E, 0x03707344}, {0x243F6A88, 0x85A308D3}) == known_bits);

class Library : public testing::Test {
protected:
  template <typename T> Buffer<T> filled(int64_t size, T value) const {
    return {device, {size}, std::vector<T>(size, value)};
  }

  Device device = samples::best_device();
};

TEST_F(Library, EachSignatureIsAnOverloadForAnyBlock) {
  const Stream stream(device);
  for (const int threads : {1, 50, 128, 1024}) {
    Buffer<float> narrow = filled(1000, 1.0F);
    Buffer<double> wide = filled(1000, 1.0);
    samples::axpy({1000, threads, stream}, 2, filled(1000, 3.0F), narrow);
    samples::axpy({1000, threads}, 0.1, filled(1000, 1.0), wide);
    EXPECT_THAT(narrow.download(), Each(7));
    EXPECT_THAT(wide.download(), Each(1.1));
  }
}

TEST_F(Library, ViewsMayBeStridedUnlessDeclaredContiguous) {
  const Buffer<int32_t, 2> source(device, {2, 3}, std::vector{1, 2, 3, 4, 5, 6});
  Buffer<int32_t, 2> target(device, {2, 2});
  samples::copy({{1, 2}, {5, 3}}, source.view().slice(1, 1, 3), target.view().transposed());
  EXPECT_THAT(target.download(), ElementsAre(2, 5, 3, 6));
  EXPECT_THAT([&] { samples::copy({1, 1}, source.view().transposed(), target); },
              ThrowsMessage<Error>(HasSubstr("'source' is declared with ::1")));
}

TEST_F(Library, AReductionRunsOnlyInItsOwnBlock) {
  const Buffer<int32_t> x = filled(128, 3);
  Buffer<int32_t> out(device, {2});
  samples::block_sums({2, 64}, x, out);
  EXPECT_THAT(out.download(), Each(192));
  EXPECT_THAT([&] { samples::block_sums({1, 128}, x, out); },
              ThrowsMessage<Error>(HasSubstr("such as (64, 1, 1), not (128, 1, 1)")));
}

TEST_F(Library, NumbersAndMath) {
  Buffer<double> out(device, {6});
  Buffer<uint32_t> bits(device, {2});
  samples::numbers({1, 1}, true, -5, {2, 3}, Float16{0x3E00}, out, bits);
  EXPECT_THAT(out.download(), ElementsAre(1, -5, 3, 2.25, testing::DoubleNear(j0(2), 1e-12),
                                          testing::DoubleNear(std::exp(2), 1e-5)));
  EXPECT_THAT(bits.download(), testing::ElementsAreArray(known_bits));
}

TEST_F(Library, RecordsAreStructs) {
  Buffer<samples::Body> bodies(
      device, {2}, std::vector<samples::Body>{{7, {1, 2}, {3, 4}, "ab"}, {8, {0, 0}, {1, 1}, ""}});
  Buffer<samples::Packed> packed = filled(2, samples::Packed{0, 1, 2, 100});
  samples::Totals totals{40, 1, 0.5F};
  samples::move({1, 2}, bodies, {10, 100}, totals, packed);
  const samples::Body first = bodies.download()[0];
  EXPECT_THAT(first.at, testing::FieldsAre(31, 402));
  EXPECT_STREQ(first.class_, "ab");
  EXPECT_THAT(totals, testing::FieldsAre(42, 1, 0.5F));
  const int16_t value = packed.download()[1].value;
  EXPECT_EQ(value, 108);
}

TEST_F(Library, TuplesAreArraysOrTuples) {
  const Buffer<float> ones = filled(3, 1.0F);
  const Buffer<float> tens = filled(3, 10.0F);
  Buffer<float> out = filled(3, 0.0F);
  samples::blend({1, 2}, {ones, tens}, {1, {2, 3}, out});
  EXPECT_THAT(out.download(), ElementsAre(0, 32, 32));
}

TEST_F(Library, BFloat16) {
  Buffer<BFloat16> x = filled(2, BFloat16{0x3FC0}); // 1.5
  samples::scale({1, 2}, BFloat16{0x4000}, x);      // 2
  EXPECT_EQ(x.download()[1].bits, 0x4040);          // 3
}

TEST_F(Library, AKernelPrintsAndRaises) {
  testing::internal::CaptureStdout();
  EXPECT_THAT(
      [] { samples::complain({1, 1}, 7); },
      ThrowsMessage<KernelError>(AllOf(HasSubstr("KeyError: no good"), HasSubstr("in complain"))));
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "got 7\n");
  EXPECT_EQ(std::uncaught_exceptions(), 0) << "the runtime must count them with the program";
}

TEST_F(Library, HostMemoryRunsOnTheCpuWithBoundsChecks) {
  std::vector<float> x(5, 1);
  std::vector<float> y(6);
  samples::axpy({1, 32}, 2, y, x);
  EXPECT_THAT(x, Each(1));
  EXPECT_THAT([&] { samples::axpy({1, 32}, 2, x, y); },
              ThrowsMessage<KernelError>(HasSubstr("IndexError: index 5 is out of bounds")));
}

TEST_F(Library, MisuseIsNamed) {
  Buffer<float> x(device, {4});
  EXPECT_THAT([&] { samples::axpy({1, 2000}, 1, x, x); }, ThrowsMessage<Error>(HasSubstr("1024")));
  EXPECT_THAT([&] { x.upload(std::vector<float>(5)); },
              ThrowsMessage<Error>(HasSubstr("4 elements, not 5")));
  EXPECT_THAT([&] { x.view().slice(0, 2, 5); }, ThrowsMessage<Error>(HasSubstr("outside")));
  EXPECT_THAT([&] { Buffer<float>(device, {-1}); }, ThrowsMessage<Error>(HasSubstr("negative")));
  EXPECT_THAT([] { Device("tpu"); }, ThrowsMessage<Error>(HasSubstr("'tpu' is not cpu")));
}

} // namespace
