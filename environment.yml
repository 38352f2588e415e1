# GNU Radio from conda-forge, and all that builds and runs gr-rffi against it (docs/install.md).
name: gr-rffi
channels:
  - conda-forge
dependencies:
  - gnuradio-core=3.10.12
  - gnuradio-grc
  - gnuradio-qtgui
  - gnuradio-soapy
  - gnuradio-uhd
  - cxx-compiler
  - gmp
  - libboost-devel
  - libhwy
  - pip
  - pkg-config
  - pybind11
  - pybind11-abi
  - zlib
