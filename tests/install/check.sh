#!/usr/bin/env bash
# Installs the committed state of this checkout in each documented way, away from the checkout, and
# runs the main job with it. Slow and needs the network, so ./run test leaves it out.
#
# usage: tests/install/check.sh [wheel] [sdist] [git] [cmake] [offline] [minimum] [conda] [image]
#
# All but the last two need the packages that ./run installs. conda needs micromamba; image needs
# root, buildah and debootstrap, and takes the Debian release from $SUITE. The default is the first
# six.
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

# Every library at exactly the oldest version that requirements.txt allows.
check_minimum() {
    enter_venv --system-site-packages
    pip install ./source -r <(sed 's/>=/==/' source/requirements.txt) -r source/requirements-dev.txt
    rm -rf source/python source/build
    export HOME=$PWD/home
    rffi_setup_companion
    # Sanitizers compile the sources, which are gone; drivers and browsers use none of the libraries.
    (cd source && pytest -k 'not (sanitizers or test_radios.py or test_browser.py)' \
        tests/{capture,dataset,evaluation,identification,monitor,page,simulate})
    run_main_job
}

# The package is built for, and added to, an environment that has GNU Radio, as radioconda does.
check_conda() {
    local create=(micromamba create -y -q --override-channels -c conda-forge -p) python
    "${create[@]}" "$PWD/tools" rattler-build
    "${create[@]}" "$PWD/conda" gnuradio-{grc,qtgui,soapy,uhd}=3.10.12
    python=$(conda/bin/python -c 'import sysconfig; print(sysconfig.get_python_version())')
    micromamba run -p "$PWD/tools" --cwd source \
        rattler-build build --recipe-dir .conda --variant python="$python"
    mv source/output .
    rm -rf source

    SECONDS=0
    micromamba install -y -q -p "$PWD/conda" --override-channels -c ./output -c conda-forge \
        gnuradio-rffi
    local examples=conda/share/gnuradio/examples/rffi
    local activated=(env -i HOME="$PWD/home" PATH=/usr/bin:/bin "$(command -v micromamba)" run
        -p "$PWD/conda")
    "${activated[@]}" $examples/demo.sh | tee demo.log
    grep -q "evil twin" demo.log
    echo "from the built package to the end of the demo: $SECONDS s"
    "${activated[@]}" grcc -o . $examples/*.grc
}

# No container engine or image registry is needed: debootstrap makes the base image.
check_image() {
    local buildah=(buildah --root "$PWD/images" --runroot "$PWD/state" --storage-driver vfs) base
    export BUILDAH_ISOLATION=chroot
    base=$("${buildah[@]}" from scratch)
    debootstrap --variant=minbase "${SUITE:-bookworm}" debian
    # Whatever this machine needs to trust its package mirrors.
    cp -rL /usr/local/share/ca-certificates debian/usr/local/share/
    "${buildah[@]}" add -q "$base" debian /
    "${buildah[@]}" commit -q --rm "$base" base
    "${buildah[@]}" build --pull-never --from localhost/base -t gr-rffi source

    # buildah runs no entry point by itself.
    local start
    read -ra start < <("${buildah[@]}" inspect --type image --format \
        '{{range .OCIv1.Config.Entrypoint}}{{.}} {{end}}{{range .OCIv1.Config.Cmd}}{{.}} {{end}}' \
        gr-rffi && echo)
    "${buildah[@]}" run "$("${buildah[@]}" from --pull-never gr-rffi)" "${start[@]}" | tee demo.log
    grep -q "evil twin" demo.log
}

(($#)) || set -- wheel sdist git cmake offline minimum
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
