find_package(ZLIB REQUIRED)
find_path(FFTW3_INCLUDE_DIR fftw3.h REQUIRED)
find_library(FFTW3F_LIBRARY fftw3f REQUIRED)
find_library(FFTW3F_THREADS_LIBRARY fftw3f_threads REQUIRED)

add_library(rffi-phy STATIC
    extremes.cc fft.cc flaws.cc framer.cc kernels.cc mac.cc mac_fields.cc mpdu_reader.cc rftap.cc
    exchange.cc timeline.cc
    dsss/channel.cc dsss/chip_sampler.cc dsss/demodulator.cc dsss/equalizer.cc dsss/frame_meter.cc
    dsss/kernels.cc dsss/plcp.cc dsss/search.cc dsss/symbol_decider.cc dsss/turn_on.cc
    measure/frame_meter.cc measure/rebuild.cc measure/report.cc measure/symbol_edges.cc
    measure/symbol_fit.cc measure/symbol_model.cc measure/symbol_spectra.cc measure/trends.cc
    measure/turn_on.cc
    ofdm/bit_order.cc ofdm/channel.cc ofdm/code_inverter.cc ofdm/data_decoder.cc
    ofdm/data_training.cc ofdm/demodulator.cc ofdm/eht.cc ofdm/he.cc ofdm/he_fields.cc
    ofdm/header.cc ofdm/ht.cc ofdm/ldpc.cc ofdm/ldpc_code.cc ofdm/ldpc_kernels.cc
    ofdm/ldpc_reference.cc ofdm/long_training.cc ofdm/long_transform.cc ofdm/modulation.cc
    ofdm/numerology.cc ofdm/pilot_tracker.cc ofdm/repetition.cc ofdm/scrambler.cc
    ofdm/short_training.cc ofdm/smoother.cc ofdm/symbol_kernels.cc ofdm/symbol_reader.cc
    ofdm/tone_canceller.cc ofdm/training_check.cc ofdm/vht.cc ofdm/viterbi.cc
    ofdm/viterbi_reference.cc)
target_include_directories(rffi-phy PUBLIC .. ${PROJECT_SOURCE_DIR}/include ${FFTW3_INCLUDE_DIR})
target_link_libraries(rffi-phy PUBLIC rffi-highway ZLIB::ZLIB ${FFTW3F_THREADS_LIBRARY} ${FFTW3F_LIBRARY})
set_target_properties(rffi-phy PROPERTIES CXX_VISIBILITY_PRESET hidden)

# Without it, every complex product checks for NaN and no loop over them is vectorised.
include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-fcx-limited-range HAVE_CX_LIMITED_RANGE)
target_compile_options(rffi-phy PRIVATE $<$<BOOL:${HAVE_CX_LIMITED_RANGE}>:-fcx-limited-range>)
