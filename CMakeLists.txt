cmake_minimum_required(VERSION 3.18)
project(gr-rffi VERSION 1.0.0 LANGUAGES C CXX)

option(RFFI_DEVELOP "Treat warnings as errors and put the Python modules in the source tree" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
add_compile_options(-Wall -Wextra -fno-math-errno $<$<BOOL:${RFFI_DEVELOP}>:-Werror>)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 REQUIRED)

add_subdirectory(python/rffi/kernels)

# GNU Radio would otherwise look for its own Python, and for Boost.Test.
set(ENABLE_PYTHON OFF CACHE INTERNAL "")
set(ENABLE_TESTING OFF CACHE INTERNAL "")
find_package(Gnuradio 3.10 REQUIRED)
add_subdirectory(lib)
add_subdirectory(python/gnuradio/rffi/bindings)
