id: rffi_frame_equalizer
label: Frame Equalizer
category: '[RFFI]'
flags: [python]

parameters:
- id: start_time_s
  label: Start Time (s)
  dtype: real
  default: '0'
  hide: part
- id: bandwidth_hz
  label: Bandwidth (Hz)
  dtype: real
  default: 20e6
  hide: part
- id: wide_rate_hz
  label: Wide Rate (Hz)
  dtype: real
  default: '0'
  hide: part
- id: wide_offset_hz
  label: Wide Offset (Hz)
  dtype: real
  default: '0'
  hide: part

inputs:
- label: samples
  domain: stream
  dtype: complex
- label: preambles
  domain: stream
  dtype: byte
  vlen: 16
- label: wide
  domain: stream
  dtype: complex
  optional: true
  hide: ${ not wide_rate_hz }

outputs:
- label: bursts
  domain: stream
  dtype: byte

templates:
  imports: from gnuradio import rffi
  make: rffi.frame_equalizer(${start_time_s}, ${bandwidth_hz}, ${wide_rate_hz}, ${wide_offset_hz})

documentation: |-
  Demodulates and decodes each burst, measures its fingerprint, and names any flaws that spoil it. It also searches the samples for 802.11b, which the two Sync blocks do not find.

  Inputs
  samples: the same output that feeds Sync Short. Its rx_time tags date the frames; a frame across a jump in them is dropped. rx_freq tags give their frequency.
  preambles: from Sync Long.

  Output
  bursts: for Frame Decoder, directly.

  Parameters
  Start Time: the time of the first sample, unless an rx_time tag gives it.
  Bandwidth: 20e6, or 10e6 or 5e6 for a narrow channel. It is also the sample rate.
  Wide Rate: 0, or the rate of the input "wide", a multiple of 20e6. It takes the band around the channel, from which frames of 40 and 80 MHz are read.
  Wide Offset: how far that band's centre lies above the channel's.

file_format: 1
