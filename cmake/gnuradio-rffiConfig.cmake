# Provides the target gnuradio::gnuradio-rffi.
include(CMakeFindDependencyMacro)
if(NOT TARGET gnuradio::gnuradio-runtime)
    find_dependency(Gnuradio 3.10)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/gnuradio-rffiTargets.cmake)
