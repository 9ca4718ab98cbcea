// The coefficients of the gamma function's asymptotic series.
#pragma once

namespace oarlock::cpu {

// B2, B4, ..., B12.
constexpr double kBernoulli[] = {1. / 6, -1. / 30, 1. / 42, -1. / 30, 5. / 66, -691. / 2730};

}  // namespace oarlock::cpu
