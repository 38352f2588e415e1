#!/usr/bin/env bash
# Installs the committed state of this checkout in each documented way, away from the checkout, and
# runs the main job with it. Slow and needs the network, so ./run test leaves it out.
#
# usage: tests/install/check.sh [wheel] [sdist] [git] [cmake] [offline] [conda] [bare]
#
# All but the last two need the packages that ./run installs. conda needs micromamba; bare needs
# root and debootstrap, and takes the Debian release from $SUITE. The default is the first five.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
system_python=/usr/bin/python3

enter_venv() {
    $system_python -m venv "$@" venv
    export VIRTUAL_ENV=$PWD/venv PATH=$PWD/venv/bin:$PATH
}

# The demo, then Companion's compiler on an example, with no source tree in reach.
run_main_job() {
    cp -r source/examples .
    rm -rf source
    examples/demo.sh | tee demo.log
    grep -q "evil twin" demo.log
    HOME=$PWD/home rffi_setup_companion
    hash -r
    HOME=$PWD/home grcc -o . examples/*.grc
}

check_wheel() {
    $system_python -m venv tools
    tools/bin/pip install -q build
    tools/bin/python -m build --outdir dist source
    enter_venv --system-site-packages
    pip install dist/*.whl
    run_main_job
}

check_sdist() {
    $system_python -m venv tools
    tools/bin/pip install -q build
    tools/bin/python -m build --sdist --outdir dist source
    enter_venv --system-site-packages
    pip install --no-cache-dir dist/*.tar.gz
    run_main_job
}

check_git() {
    enter_venv --system-site-packages
    pip install "git+file://$PWD/source"
    run_main_job
}

check_cmake() {
    enter_venv --system-site-packages
    pip install -r source/requirements.txt -c <(python source/tools/gnuradio_pins.py)
    cmake -S source -B build -DCMAKE_INSTALL_PREFIX="$VIRTUAL_ENV"
    cmake --build build --parallel "$(nproc)"
    ctest --test-dir build --output-on-failure
    cmake --install build
    rm -rf build

    cmake -S source/tests/install/downstream -B downstream -DCMAKE_PREFIX_PATH="$VIRTUAL_ENV"
    cmake --build downstream
    rffi_simulate recording air.cf32 --devices 3 --frames 7
    [[ $(downstream/count_frames air.cf32) == 21 ]]
    run_main_job
}

check_offline() {
    enter_venv
    pip install ./source -r source/requirements-dev.txt
    rm -rf source/python source/build
    python -c 'import numpy, rffi; assert int(numpy.__version__.split(".")[0]) >= 2'
    rffi_simulate dataset data --place 0 1
    rffi_classify data
    if rffi_capture --input air.cs16 --output data 2>refusal; then false; fi
    grep 'needs GNU Radio' refusal
    cd source
    grep -LE '^(from|import) (air|captures|situations|gnuradio)' tests/{dataset,evaluation,identification,simulate}/test_*.py |
        xargs pytest -k 'not sanitizers' # those compile the sources, which are gone
}

check_conda() {
    micromamba create -y -q -p "$PWD/conda" -f source/environment.yml
    export -f run_main_job
    micromamba run -p "$PWD/conda" bash -euo pipefail -c 'pip install ./source; run_main_job'
}

# No container engine is needed: the Dockerfile's RUN lines are replayed in a new Debian root.
check_bare() {
    debootstrap --variant=minbase "${SUITE:-bookworm}" debian
    mv source debian/opt/gr-rffi
    # Whatever this machine needs to reach its package mirrors.
    cp -L /etc/resolv.conf /etc/hosts debian/etc/
    cp -rL /usr/local/share/ca-certificates debian/usr/local/share/
    {
        sed -n 's/^RUN //p' debian/opt/gr-rffi/Dockerfile
        echo 'cd /opt/gr-rffi && ./run demo && ./run test'
    } >debian/steps.sh
    unshare --mount --pid --fork --mount-proc=debian/proc sh -ec '
        mount --rbind /dev debian/dev
        exec env -i HOME=/root PATH=/usr/sbin:/usr/bin chroot debian sh -ex /steps.sh'
}

(($#)) || set -- wheel sdist git cmake offline
scratch=$(mktemp -d)
trap 'rm -rf --one-file-system "$scratch"' EXIT
for route in "$@"; do
    declare -F "check_$route" >/dev/null || {
        echo "there is no way to install called $route" >&2
        exit 2
    }
    echo "== $route"
    mkdir "$scratch/$route"
    ln -s "$root/../shared" "$scratch/$route/shared" # the tests' outside data, if any
    git clone -q "$root" "$scratch/$route/source"
    (
        cd "$scratch/$route"
        "check_$route"
    )
    rm -rf --one-file-system "${scratch:?}/$route"
    echo "== $route: works"
done
