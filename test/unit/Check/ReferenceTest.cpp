// The checker must pass what right kernels compute, and fail small mistakes.

#include "Check/Reference.h"

#include "Runtime/Trial.h"
#include "family/Pipelines/Registration.h"
#include "mlir/IR/MLIRContext.h"
#include "llvm/Support/MemoryBuffer.h"

#include <cmath>
#include <gtest/gtest.h>

using namespace mlir::family;
using llvm::cantFail;

namespace {

DataType type(llvm::StringRef name) { return *DataType::named(name); }

HostTensor seeded(llvm::StringRef name, Extents shape, uint64_t seed) {
  return cantFail(HostTensor::seeded(type(name), shape, seed, 4));
}

HostTensor literal(llvm::StringRef name, std::vector<double> values) {
  HostTensor tensor =
      cantFail(HostTensor::zeros(type(name), {int64_t(values.size())}));
  for (auto [index, value] : llvm::enumerate(values))
    tensor.type.isFloat() ? tensor.setFloat(index, value)
                          : tensor.setBits(index, int64_t(value));
  return tensor;
}

HostTensor toBF16(const HostTensor &tensor) {
  return cantFail(tensor.convert(type("bf16")));
}

/// x * transpose(w) as tensor cores compute it: 16 exact products at a time,
/// into an f32 that is truncated. The last `dropped` of k are left out.
HostTensor multiply(const HostTensor &x, const HostTensor &w,
                    int64_t dropped = 0) {
  int64_t m = x.shape[0], n = w.shape[0], k = x.shape[1];
  auto floats = [](const HostTensor &tensor) {
    return cantFail(tensor.convert(DataType::f64())).data;
  };
  std::vector<char> left = floats(x), right = floats(w);
  HostTensor y = cantFail(HostTensor::zeros(DataType::f32(), {m, n}));
  for (int64_t i = 0; i < m * n; ++i) {
    const double *a = reinterpret_cast<double *>(left.data()) + i / n * k;
    const double *b = reinterpret_cast<double *>(right.data()) + i % n * k;
    double sum = 0;
    for (int64_t j = 0; j < k - dropped; ++j) {
      sum += a[j] * b[j];
      if (j % 16 == 15 || j + 1 == k - dropped) {
        auto nearest = float(sum);
        sum = std::abs(nearest) > std::abs(sum) ? std::nextafter(nearest, 0.0F)
                                                : nearest;
      }
    }
    y.setFloat(i, sum);
  }
  return y;
}

class Check : public testing::Test {
protected:
  void load(llvm::StringRef function,
            std::string path = "test/unit/Check/Inputs/references.mlir") {
    mlir::DialectRegistry registry;
    registerFamilyDialects(registry);
    context.appendDialectRegistry(registry);
    auto file = llvm::MemoryBuffer::getFile(FAMILY_SOURCE_DIR "/" + path);
    reference = llvm::ExitOnError()(
        Reference::create(context, (*file)->getBuffer(), function));
  }

  Comparison compare(const HostTensor &result,
                     int64_t budget = Reference::defaultBudget) {
    return llvm::ExitOnError()(reference->compare(inputs, result, budget))[0];
  }

  std::string failure(const HostTensor &result) {
    return llvm::toString(reference->compare(inputs, result).takeError());
  }

  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  std::unique_ptr<Reference> reference;
  std::vector<HostTensor> inputs;
};

TEST_F(Check, TruncatingAccumulatorPassesButOneDroppedProductFails) {
  load("wide");
  for (int64_t k : {0, 1, 2, 17, 4096, 65536}) {
    inputs = {seeded("bf16", {5, k}, k), seeded("bf16", {6, k}, k + 1)};
    EXPECT_EQ(compare(multiply(inputs[0], inputs[1])).wrong, 0) << k;
    if (k > 0)
      EXPECT_GT(compare(multiply(inputs[0], inputs[1], 1)).wrong, 0) << k;
  }
  // With products of one sign, truncation never cancels.
  for (HostTensor &input : inputs)
    for (int64_t i = 0; i < input.size(); ++i)
      input.setFloat(i, std::abs(input.getFloat(i)));
  EXPECT_EQ(compare(multiply(inputs[0], inputs[1])).wrong, 0);
}

TEST_F(Check, NarrowResultIsRoundedOnce) {
  load("narrow");
  inputs = {seeded("bf16", {24, 4096}, 1), seeded("bf16", {24, 4096}, 2)};
  HostTensor y = toBF16(multiply(inputs[0], inputs[1]));
  Comparison right = compare(y);
  EXPECT_EQ(right.wrong, 0);
  EXPECT_EQ(right.compared, 24 * 24);
  EXPECT_NEAR(right.relativeL2, 1.7e-3, 3e-4);
  EXPECT_GT(compare(toBF16(multiply(inputs[0], inputs[1], 16))).wrong, 24 * 18);

  y.setFloat(2 * 24 + 3, y.getFloat(2 * 24 + 3) * 1.03);
  y.setBits(100, poisonBits(y.type));
  Comparison wrong = compare(y);
  ASSERT_EQ(wrong.wrong, 2);
  EXPECT_EQ(wrong.examples[0].find("[2, 3] is "), 0U);
  EXPECT_EQ(wrong.examples[1], "[4, 4] was never written");
}

TEST_F(Check, SamplingTakesTheCornersAndFindsPoisonAnywhere) {
  load("wide");
  inputs = {seeded("bf16", {301, 24}, 1), seeded("bf16", {203, 24}, 2)};
  HostTensor y = multiply(inputs[0], inputs[1]);
  constexpr int64_t budget = 50'000;
  Comparison right = compare(y, budget);
  EXPECT_EQ(right.wrong, 0);
  EXPECT_GT(right.compared, 500);
  EXPECT_LT(right.compared, budget / 24);
  for (int64_t corner : {0, 202, 300 * 203, 301 * 203 - 1})
    y.setFloat(corner, y.getFloat(corner) + 1);
  y.setBits(150 * 203 + 100, poisonBits(y.type));
  EXPECT_EQ(compare(y, budget).wrong, 5);
}

TEST_F(Check, FusedGeluPassesButItsTanhFormDoesNot) {
  load("linear_gelu", "docs/examples/linear_gelu.mlir");
  inputs = {seeded("bf16", {200, 256}, 1), seeded("bf16", {384, 256}, 2),
            seeded("bf16", {384}, 3)};
  HostTensor sums = multiply(inputs[0], inputs[1]);
  auto finish = [&](auto gate) {
    HostTensor y = sums;
    for (int64_t i = 0; i < y.size(); ++i) {
      auto v = float(sums.getFloat(i) + inputs[2].getFloat(i % 384));
      y.setFloat(i, 0.5F * v * (1 + gate(v)));
    }
    return toBF16(y);
  };
  Comparison right =
      compare(finish([](float v) { return std::erf(v * 0.70710678F); }));
  EXPECT_EQ(right.wrong, 0);
  EXPECT_LT(right.relativeL2, 4e-3);
  auto tanhForm = [](float v) {
    return std::tanh(0.7978846F * v * (1 + 0.044715F * v * v));
  };
  EXPECT_GT(compare(finish(tanhForm)).wrong, 0);
}

TEST_F(Check, AttentionMayRoundItsProbabilitiesButNotDropKeys) {
  load("attention");
  inputs = {seeded("bf16", {32, 64}, 1), seeded("bf16", {512, 64}, 2),
            seeded("bf16", {64, 512}, 3)};
  auto attend = [&](int64_t dropped) {
    HostTensor p = multiply(inputs[0], inputs[1]);
    std::vector<float> totals(32);
    for (int64_t i = 0; i < p.size(); ++i) {
      p.setFloat(i, std::exp(float(p.getFloat(i)) * 0.125F));
      totals[i / 512] += float(p.getFloat(i));
    }
    HostTensor o = multiply(toBF16(p), inputs[2], dropped);
    for (int64_t i = 0; i < o.size(); ++i)
      o.setFloat(i, o.getFloat(i) / totals[i / 64]);
    return toBF16(o);
  };
  EXPECT_EQ(compare(attend(0)).wrong, 0);
  EXPECT_GT(compare(attend(1)).wrong, 100);
  Comparison sampled = compare(attend(0), /*budget=*/1);
  EXPECT_EQ(sampled.wrong, 0);
}

TEST_F(Check, LongSumPassesInAnyOrderButNotWithoutItsTail) {
  load("sum");
  inputs = {seeded("f32", {1 << 20}, 1)};
  auto sum = [&](int64_t lanes, int64_t count) {
    std::vector<float> parts(lanes);
    for (int64_t i = 0; i < count; ++i)
      parts[i % lanes] += float(inputs[0].getFloat(i));
    HostTensor y =
        literal("f32", {std::accumulate(parts.begin(), parts.end(), 0.0F)});
    y.shape.clear();
    return y;
  };
  for (int64_t lanes : {1, 4096})
    EXPECT_EQ(compare(sum(lanes, 1 << 20)).wrong, 0) << lanes;
  EXPECT_EQ(compare(sum(32, (1 << 20) - 32)).wrong, 1);
}

TEST_F(Check, IntegersAreExactAndAStrayIndexIsAnError) {
  load("histogram");
  inputs = {literal("i32", {3, 0, 3, 1})};
  for (int round = 0; round < 2; ++round)
    EXPECT_EQ(compare(literal("i32", {1, 11, 20, 32})).wrong, 0);
  EXPECT_EQ(compare(literal("i32", {1, 11, 20, 31})).examples,
            std::vector<std::string>{"[3] is 31, but should be 32"});
  inputs = {literal("i32", {1 << 30})};
  std::string message = failure(literal("i32", {0, 10, 20, 30}));
  EXPECT_NE(message.find("tensor.extract: out-of-bounds"), std::string::npos)
      << message;
}

TEST_F(Check, InfinitiesNansAndUnderflowMustMatch) {
  load("square");
  inputs = {literal("f16", {300, NAN, 1e-4, 2})};
  EXPECT_EQ(compare(literal("f16", {INFINITY, NAN, 0, 4})).wrong, 0);
  EXPECT_EQ(compare(literal("f16", {65504, 0, 1e-6, INFINITY})).wrong, 4);
  EXPECT_EQ(compare(literal("f16", {-INFINITY, NAN, NAN, 4})).wrong, 2);
}

TEST_F(Check, Fp8ServesAsInputConstantAndResult) {
  load("requantize");
  inputs = {literal("f8E4M3FN", {1.125, 0x1p-9, -3})};
  EXPECT_EQ(compare(literal("f8E4M3FN", {1.25, 0, -6})).wrong, 0);
  EXPECT_EQ(compare(literal("f8E4M3FN", {1.625, 0x1p-7, 6})).wrong, 3);
}

TEST_F(Check, ComparisonWithinRoundingMayGoEitherWay) {
  load("step");
  inputs = {literal("f32", {1e-9, 1e-3})};
  EXPECT_EQ(compare(literal("f32", {0, 1})).wrong, 0);
  EXPECT_EQ(compare(literal("f32", {1, 1})).wrong, 0);
  EXPECT_EQ(compare(literal("f32", {1, 0})).wrong, 1);
}

} // namespace
