// A numerator beyond a bounded divider's promise must trip an assertion.
#undef NDEBUG
#include <lockstep/fast_divide_by_constant.hpp>

#include <csignal>
#include <cstdlib>

int main(int argc, char** /*argv*/) {
  std::signal(SIGABRT, [](int) { std::_Exit(0); });
  const lockstep::fast_divide_by_constant<int, 10> three{3};
  return 1 + (1023 + argc) / three;
}
