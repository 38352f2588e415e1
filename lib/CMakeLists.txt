add_subdirectory(phy)

add_library(gnuradio-rffi SHARED
    frame_decoder.cc frame_equalizer.cc preamble_tap.cc receiver.cc sync_long.cc sync_short.cc)
target_include_directories(gnuradio-rffi PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_link_libraries(gnuradio-rffi PUBLIC gnuradio::gnuradio-runtime PRIVATE rffi-phy)
set_target_properties(gnuradio-rffi PROPERTIES CXX_VISIBILITY_PRESET hidden)
