// Tables, CSV files and bars for the benchmarks.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <exception>
#include <fstream>
#include <map>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace bench {

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

inline double geometric_mean(const std::vector<double>& values) {
  double sum = 0;
  for (const double value : values) {
    sum += std::log(value);
  }
  return std::exp(sum / static_cast<double>(values.size()));
}

inline double lowest(const std::vector<double>& values) {
  return *std::min_element(values.begin(), values.end());
}

template <class F>
double wall_seconds(const F& f) {
  const auto start = std::chrono::steady_clock::now();
  f();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Prints tables, writes each figure as a CSV record (section, row, column, value), and keeps score
/// of the bars.
class report {
public:
  /// Arguments: the CSV file to write, if any.
  report(int argc, char** argv) {
    if (argc > 1) {
      csv_.open(argv[1]);
      csv_.exceptions(std::ios::failbit);
    }
  }

  void section(std::string title, std::vector<std::string> columns) {
    title_ = std::move(title);
    columns_ = std::move(columns);
    std::printf("\n%-48s", title_.c_str());
    for (const std::string& column : columns_) {
      std::printf(" %12s", column.c_str());
    }
    std::printf("\n");
  }

  void row(const std::string& name, const std::vector<double>& values) {
    std::printf("%-48s", name.c_str());
    for (std::size_t k = 0; k < values.size(); ++k) {
      std::printf(" %12.*f", values[k] < 10 ? 3 : values[k] < 200 ? 1 : 0, values[k]);
      if (csv_.is_open()) {
        csv_ << key_of(name, columns_[k]) << ',' << values[k] << '\n';
      }
    }
    std::printf("\n");
    std::fflush(stdout);
  }

  /// Reads the CSV file of another run.
  void read_earlier(const char* path) {
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
      const std::size_t comma = line.rfind(',');
      earlier_[line.substr(0, comma)] = std::stod(line.substr(comma + 1));
    }
    if (earlier_.empty()) {
      throw std::runtime_error(std::string("no figures in ") + path);
    }
  }

  /// The lower of `value` and that run's figure in this section, if one was read.
  [[nodiscard]] double lowest_with_earlier(const std::string& name, const std::string& column,
                                           double value) const {
    return earlier_.empty() ? value : std::min(value, earlier_.at(key_of(name, column)));
  }

  void at_least(const std::string& name, double value, double bar) {
    verdict(name, value, ">=", bar, value >= bar);
  }
  void at_most(const std::string& name, double value, double bar) {
    verdict(name, value, "<=", bar, value <= bar);
  }

  /// 0, or 2 if a bar was missed.
  [[nodiscard]] int exit_code() const { return missed_ ? 2 : 0; }

private:
  [[nodiscard]] std::string key_of(const std::string& name, const std::string& column) const {
    return '"' + title_ + "\",\"" + name + "\",\"" + column + '"';
  }

  void verdict(const std::string& name, double value, const char* relation, double bar, bool met) {
    std::printf("bar %s: %s: %.3f (%s %.2f)\n", met ? "met" : "MISSED", name.c_str(), value,
                relation, bar);
    missed_ = missed_ || !met;
  }

  std::ofstream csv_;
  std::map<std::string, double> earlier_;
  std::string title_;
  std::vector<std::string> columns_;
  bool missed_ = false;
};

/// A benchmark's main. Exits with 1 on an error or a wrong result, and with 2 on a missed bar.
template <class Body>
int run(int argc, char** argv, Body body) {
  try {
    report out(argc, argv);
    body(out);
    return out.exit_code();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}

/// The same for one that has CUB for its peer, whose speed varies with its version. A second
/// argument is the CSV file of a build with another CCCL. Each ratio is then the lower of the two.
template <class Body>
int run_beside_cub(int argc, char** argv, Body body) {
  return run(argc, argv, [&](report& out) {
    if (argc > 2) {
      out.read_earlier(argv[2]);
    }
    body(out);
  });
}

} // namespace bench
