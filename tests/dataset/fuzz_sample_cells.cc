// Damages well-formed cells at random and parses them. Built with the sanitizers by its test.
// usage: fuzz_sample_cells ROUNDS

#include "sample_cells.h"

#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>
#include <vector>

int main(int, char** argv) {
    const std::string cells[] = {"[ 0.2147587 +1.5e-01j -1.+0.j\n 3-4j]", "[(1+2j), (3e-50-4e38j)]",
                                 "1 + 2i; 3 - 4i", "array([1.+2.j, 3.-4.j], dtype=complex64)",
                                 "[np.complex64(1+2j), np.complex128(3+4j)]"};
    const std::string pieces[] = {"[",    "]",   "(", ")",    "+",   "-",  "j",
                                  " ",    ",",   ".", "nan",  "inf", "0x", "e9999",
                                  "e-99", "...", "e", "\xff", {'\0'}};
    constexpr std::int64_t width = 2;
    std::mt19937 random(1);
    long accepted = 0;
    for (long round = std::atol(argv[1]); round > 0; --round) {
        std::string cell = cells[random() % std::size(cells)];
        for (int edits = random() % 4; edits > 0; --edits) {
            const std::size_t at = random() % (cell.size() + 1);
            if (random() % 2)
                cell.insert(at, pieces[random() % std::size(pieces)]);
            else
                cell.erase(at, random() % 8 ? random() % 4 : std::string::npos);
        }
        // Buffers of the exact size, so that one byte too far is caught.
        const std::vector<char> text(cell.begin(), cell.end());
        std::vector<float> samples(2 * width);
        const auto count =
            sample_cells::parse_cell({text.data(), text.size()}, samples.data(), width);
        bool sound = ~count <= std::int64_t(text.size());
        for (const float value : samples)
            sound &= std::isfinite(value);
        if (!sound) {
            std::printf("wrong result for: %s\n", cell.c_str());
            return 1;
        }
        accepted += count >= 0;
    }
    std::printf("%ld\n", accepted);
}
