# GNU Radio would otherwise look for a Python of its own, and for Boost.Test.
set(ENABLE_PYTHON OFF CACHE INTERNAL "")
set(ENABLE_TESTING OFF CACHE INTERNAL "")
find_package(Gnuradio 3.10 CONFIG)
if(NOT Gnuradio_FOUND)
    message(FATAL_ERROR
        "The blocks need GNU Radio 3.10 with its headers (on Debian and Ubuntu: gnuradio-dev). "
        "docs/install.md lists what to install, and how to do without the blocks.")
endif()
