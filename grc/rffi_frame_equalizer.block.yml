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

inputs:
- label: samples
  domain: stream
  dtype: complex
- label: preambles
  domain: stream
  dtype: byte
  vlen: 16

outputs:
- label: soft_bursts
  domain: stream
  dtype: byte

templates:
  imports: from gnuradio import rffi
  make: rffi.frame_equalizer(${start_time_s})

documentation: |-
  Estimates the channel, reads SIGNAL and HT-SIG, tracks phase and sampling clock by the pilots, and makes soft bits.

  Inputs
  samples: the same output that feeds Sync Short. Its rx_time tags date the frames; a frame across a jump in them is dropped.
  preambles: from Sync Long.

  Output
  soft_bursts: for Frame Decoder, directly.

  Parameter
  Start Time: the time of the first sample, unless an rx_time tag gives it.

file_format: 1
