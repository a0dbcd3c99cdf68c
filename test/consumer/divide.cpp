#include <lockstep/fast_divide_by_constant.hpp>

int main(int argc, char** /*argv*/) {
  return lockstep::fast_divide_by_constant<int>{argc + 1}.floor_div(-7) == -4 ? 0 : 1;
}
