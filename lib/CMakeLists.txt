add_subdirectory(phy)

# A wheel has no place for headers or library links, so there the bindings hold the blocks.
set(linkage SHARED)
if(RFFI_WHEEL)
    set(linkage STATIC)
endif()
add_library(gnuradio-rffi ${linkage}
    frame_decoder.cc frame_equalizer.cc preamble_tap.cc radio_pipe.cc receiver.cc simd.cc
    stream_end.cc sync_long.cc sync_short.cc)
target_include_directories(gnuradio-rffi PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(gnuradio-rffi PUBLIC gnuradio::gnuradio-runtime PRIVATE rffi-phy)
target_sources(gnuradio-rffi PRIVATE tuning/channel_filter.cc tuning/downconverter.cc
                                     tuning/resampler.cc)
target_compile_features(gnuradio-rffi PUBLIC cxx_std_17)
set_target_properties(gnuradio-rffi PROPERTIES
    CXX_VISIBILITY_PRESET hidden
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
