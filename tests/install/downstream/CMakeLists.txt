# Another module that links against an installed gr-rffi.
cmake_minimum_required(VERSION 3.18)
project(downstream LANGUAGES C CXX)

find_package(Gnuradio 3.10 REQUIRED COMPONENTS blocks)
find_package(gnuradio-rffi 3.0 REQUIRED)

add_executable(count_frames count_frames.cc)
target_link_libraries(count_frames gnuradio::gnuradio-rffi gnuradio::gnuradio-blocks)
