// The upper half of the Mandelbrot set. A row is a job, and those near the real axis cost the most.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "dlb/demos/demos.hpp"
#include "dlb/demos/picture.hpp"
#include "output/base/terminal.hpp"
#include "tools/cli/command.hpp"

namespace commtrail::demo {
namespace {

constexpr int64_t default_rows = 500;
constexpr int64_t most_rows = 5000;
constexpr int most_iterations = 1000;

/// The brightness of a point: dark inside the set, and lighter the sooner it escapes.
uint8_t shade_at(double real, double imaginary) {
    double x = 0;
    double y = 0;
    int iterations = 0;
    for (; iterations < most_iterations && x * x + y * y <= 4; ++iterations)
        y = 2 * std::exchange(x, x * x - y * y + real) * y + imaginary;
    return static_cast<uint8_t>(255 - 200 * std::log(iterations) / std::log(most_iterations));
}

/// Steps of the golden angle keep the hues of neighbouring ranks apart.
Picture::Pixel colour_of(int rank, uint8_t shade) {
    using std::numbers::phi, std::numbers::pi;
    const auto channel = [&](double third) {
        return static_cast<uint8_t>(shade * (0.65 + 0.35 * std::cos(2 * pi * (rank / phi + third / 3))));
    };
    return {channel(1), channel(2), channel(0)};
}

/// Runs a step that only rank 0 takes, and fails on all ranks if it does.
template <typename Step>
void on_rank_0(Step step) {
    std::string failure;
    try {
        if (world_rank() == 0) step();
    } catch (const std::exception& error) {
        failure = error.what();
    }
    bool failed = !failure.empty();
    MPI_Bcast(&failed, 1, MPI_C_BOOL, 0, MPI_COMM_WORLD);
    if (failed) throw Refusal(failure);
}

}  // namespace

int mandelbrot(const Settings& settings) {
    const int64_t rows = settings.jobs.value_or(default_rows);
    if (rows > most_rows)
        throw Refusal(fmt::format("--jobs is {}, but a picture has at most {} rows", rows, most_rows));
    const int64_t width = rows * 12 / 5;
    std::optional<Picture> picture;
    on_rank_0([&] { picture.emplace(settings.picture, "mandelbrot"); });

    std::vector<uint8_t> shades(rows * width);
    const double step = 1.2 / static_cast<double>(rows);
    const auto draw_row = [&](int64_t row) {
        const double imaginary = step * (static_cast<double>(rows - row) - 0.5);
        uint8_t* line = &shades[row * width];
        for (int64_t x = 0; x < width; ++x) line[x] = shade_at(step * static_cast<double>(x) - 2.2, imaginary);
        return std::hash<std::string_view>{}({reinterpret_cast<char*>(line), static_cast<size_t>(width)});
    };
    Balancer balancer(MPI_COMM_WORLD, settings.balancer);
    const Comparison comparison = compare({"Mandelbrot set", rows, draw_row}, balancer);
    if (!comparison.correct) return cli::exit_finding;

    // In each rank's copy, a row is either complete or all zeros.
    MPI_Reduce(picture ? MPI_IN_PLACE : shades.data(), picture ? shades.data() : nullptr,
               static_cast<int>(shades.size()), MPI_UINT8_T, MPI_BOR, 0, MPI_COMM_WORLD);
    on_rank_0([&] {
        std::vector<Picture::Pixel> pixels(shades.size());
        for (size_t at = 0; at < pixels.size(); ++at)
            pixels[at] = colour_of(comparison.rank_of_job[at / width], shades[at]);
        picture->write(pixels, width);
        print_message(stdout, "Wrote {}: each row has the colour of the rank that drew it.\n", picture->path());
    });
    return cli::exit_success;
}

}  // namespace commtrail::demo
