#!/usr/bin/env bash
# Cross-compiles this checkout for 64-bit ARM, and tests it under qemu-user with Debian 12's own
# arm64 GNU Radio and Python. Slow and needs the network, so ./run test leaves it out.
#
# usage: tests/arm/check.sh DIR [ARG...]
#
# DIR keeps the arm64 packages and the build for the next run. The C++ kernels' tests always run.
# ARGs go to pytest; the default is the receiver on the outside data, which must be present.
# Run it as root on Debian 12, with: cmake g++-aarch64-linux-gnu mmdebstrap ninja-build pkg-config
# python3-pip qemu-user
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
mkdir -p "${1:?usage: tests/arm/check.sh DIR [ARG...]}"
work=$(cd "$1" && pwd)
shift
export ARM_ROOT=$work/root
prefix=$work/prefix
python=$work/python

# Only unpacked, since installing would run arm64 programs, which the kernel need not know how to.
unpack_debian() {
    local link libraries=$ARM_ROOT/usr/lib/aarch64-linux-gnu packages=(
        gnuradio-dev libboost-test-dev libfftw3-dev libhwy-dev libpython3-dev libstdc++-12-dev
        pybind11-dev zlib1g-dev
    )
    rm -rf "$ARM_ROOT"
    mmdebstrap --variant=extract --architectures=arm64 --skip=check/qemu \
        --include="${packages[*]}" bookworm "$ARM_ROOT"
    find "$ARM_ROOT" -lname '/*' | while read -r link; do
        ln -sfn "$ARM_ROOT$(readlink "$link")" "$link"
    done
    ln -s "$libraries"/{blas/libblas,lapack/liblapack}.so.3 "$libraries" # as installing would
}

# With -0, this script is sys.executable, so that Python's child processes are emulated too.
write_python() {
    cat >"$python" <<EOF
#!/bin/sh
export PYTHONHOME="$ARM_ROOT/usr" PYTHONPATH="$prefix/python"
exec qemu-aarch64 -L "$ARM_ROOT" -0 "$python" "$ARM_ROOT/usr/bin/python3" "\$@"
EOF
    chmod +x "$python"
}

install_requirements() {
    "$python" "$root/tools/gnuradio_pins.py" >"$work/pins.txt"
    python3 -m pip install -q --target "$prefix/python" --python-version 3.11 --only-binary :all: \
        --platform manylinux2014_aarch64 --platform manylinux_2_28_aarch64 \
        -c "$work/pins.txt" -r "$root/requirements.txt" hypothesis pytest
}

if ((!$#)); then
    # The tests would skip themselves, and pass.
    [[ -d $root/../shared/data ]] || {
        echo "the outside test data is not in $root/../shared/data" >&2
        exit 2
    }
    set -- tests/blocks/test_{outside_data,modern_vectors}.py tests/measure/test_recordings.py
fi

if [[ ! -f $work/ready ]]; then
    unpack_debian
    write_python
    install_requirements
    touch "$work/ready"
fi

cmake -S "$root" -B "$work/build" -G Ninja --toolchain "$root/tests/arm/toolchain.cmake" \
    -DCMAKE_INSTALL_PREFIX="$prefix" -DGR_PYTHON_DIR=python -DPython_EXECUTABLE="$python" \
    -DCMAKE_CXX_FLAGS=-Werror
cmake --build "$work/build"
cmake --install "$work/build" >/dev/null
ctest --test-dir "$work/build" --output-on-failure --no-tests=error -R kernels
cd "$root"
PATH=$prefix/bin:$PATH "$python" -m pytest "$@"
