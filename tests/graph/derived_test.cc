#include "cc/graph/derived.h"

#include <gtest/gtest.h>

#include <memory>

namespace oarlock::graph {
namespace {

class DerivedTest : public testing::Test {
 protected:
  DerivedTest() { write(1); }

  // As another library would: no counter hears of it.
  void write(float value) { source_.data<float>()[0] = source_.data<float>()[1] = value; }

  std::shared_ptr<const double> scaled(const Derived<double>& derived, double factor = 10) {
    return derived.get({&source_, nullptr}, {factor}, [&] {
      ++made_;
      return *source_.data<float>() * factor;
    });
  }

  Tensor source_ = Tensor::empty({2}, DType::FLOAT32);
  Derived<double> derived_;
  int made_ = 0;
};

TEST_F(DerivedTest, IsMadeOnceForEachVersion) {
  EXPECT_EQ(*scaled(derived_), 10);
  EXPECT_EQ(*scaled(derived_), 10);
  EXPECT_EQ(made_, 1);
  write(2);
  source_.alias().bump_version();
  EXPECT_EQ(*scaled(derived_), 20);
  EXPECT_EQ(*scaled(derived_), 20);
  EXPECT_EQ(made_, 2);
}

TEST_F(DerivedTest, FollowsTheSettingsAndTheView) {
  source_.data<float>()[1] = 5;
  EXPECT_EQ(*scaled(derived_), 10);
  EXPECT_EQ(*scaled(derived_, 3), 3);
  source_.rebind(source_.as_strided({2}, {0}, 1));
  EXPECT_EQ(*scaled(derived_, 3), 15);
}

TEST_F(DerivedTest, SeesWritesDuringALoan) {
  scaled(derived_);
  source_.storage().begin_loan();
  write(2);
  source_.storage().end_loan();
  EXPECT_EQ(*scaled(derived_), 20);
  scaled(derived_);
  EXPECT_EQ(made_, 2);

  source_.storage().begin_loan();
  for (const float value : {3.0f, 4.0f}) {
    write(value);
    EXPECT_EQ(*scaled(derived_), 10 * value);
  }
}

TEST_F(DerivedTest, ALoanForEverOutlastsTheOthers) {
  source_.storage().begin_loan();
  source_.storage().lend_for_ever();
  source_.storage().end_loan();
  EXPECT_FALSE(source_.storage().revision());
}

TEST_F(DerivedTest, SeesWritesToBorrowedMemory) {
  float memory[2];
  const Storage borrowed(memory, sizeof memory, Device::cpu(), nullptr, nullptr);
  source_ = Tensor::from_storage(borrowed, DType::FLOAT32, {2}, {1});
  for (const float value : {3.0f, 4.0f}) {
    write(value);
    EXPECT_EQ(*scaled(derived_), 10 * value);
  }
  scaled(derived_);
  EXPECT_EQ(made_, 2);
}

TEST_F(DerivedTest, IsSharedAndFreedWithItsLastUser) {
  std::weak_ptr<const double> value;
  {
    const Derived<double> first, second;
    value = scaled(first);
    EXPECT_EQ(scaled(second), value.lock());
    EXPECT_EQ(made_, 1);
  }
  EXPECT_TRUE(value.expired());
  EXPECT_TRUE(source_.storage().is_unshared());
}

}  // namespace
}  // namespace oarlock::graph
